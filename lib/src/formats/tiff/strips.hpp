#pragma once

#include "formats/output_array.hpp"

// The strips of an output, numbered through all its planes.
namespace bigfft::detail::formats::tiff {

/// A strip's bytes in a file.
struct Place {
  Index offset = 0;
  Index bytes = 0;
};

struct Strips {
  Index height = 1;  ///< Of a plane.
  Index row_bytes = 1;
  Index rows = 1;  ///< Of each strip but a plane's last.

  Index in_plane() const;
  /// In a run of plain values that starts at `values`.
  Place plain(Index strip, Index values) const;
  /// What a plane takes if nothing in it repeats.
  Index most_packed_plane() const;
  /// The memory for each thread that deflates.
  Index packer_bytes() const;
};

/// Deflates `count` strips from the site's file into its repacked file, in order from `start` on. `packed`
/// hears of each in order. It and `tick` run on the calling thread.
void deflate_strips(const Strips& strips, Index count, const OutputSite& site, Index start,
                    ThreadPool& threads, const std::function<void(Place)>& packed,
                    const std::function<void()>& tick);

}  // namespace bigfft::detail::formats::tiff
