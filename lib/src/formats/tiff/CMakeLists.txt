target_sources(bigfft_formats PRIVATE
  description.cpp georeference.cpp literal_block.cpp output.cpp recognise.cpp strips.cpp)
if(BIGFFT_TIFF)
  target_sources(bigfft_formats PRIVATE array.cpp input.cpp ome.cpp pages.cpp series.cpp)
endif()
