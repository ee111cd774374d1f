#pragma once

#include <bigfft/files.h>

#include <bigfft/files.hpp>

namespace bigfft::c {

FileJob to_job(const bigfft_file_job* job);
FileOperation to_file_operation(const bigfft_file_operation* operation);
TestVolume to_volume(const bigfft_test_volume* volume);

}  // namespace bigfft::c
