target_sources(bigfft_file_jobs PRIVATE
  description.cpp georeference.cpp imagej_tags.cpp literal_block.cpp output.cpp recognise.cpp record.cpp strips.cpp)
if(BIGFFT_TIFF)
  target_sources(bigfft_file_jobs PRIVATE
    array.cpp blocks.cpp calibrated_array.cpp calibration.cpp contents.cpp gdal.cpp handle.cpp imagej.cpp input.cpp
    microscopes.cpp ome.cpp pages.cpp scanimage.cpp series.cpp slices.cpp tag_table.cpp xml.cpp)
endif()
