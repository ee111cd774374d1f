! FFTs too large for the GPU, or for RAM. Shapes, axes and arrays are in Fortran's order, counted from 1.
! Without `stat`, a failure stops the program with its message.
module bigfft
  use bigfft_operations, only: &
    bigfft_ok, bigfft_invalid_argument, bigfft_device_budget_too_small, bigfft_host_budget_too_small, &
    bigfft_out_of_memory, bigfft_io_error, bigfft_cancelled, bigfft_failed, bigfft_smallest_budget, &
    bigfft_float32, bigfft_float64, bigfft_complex64, bigfft_complex128, &
    bigfft_norm_backward, bigfft_norm_ortho, bigfft_norm_forward, &
    bigfft_backend_auto, bigfft_backend_cuda, bigfft_backend_cpu, bigfft_gpu_count, bigfft_kib, bigfft_mib, bigfft_gib, &
    bigfft_dft, bigfft_dct1, bigfft_dct2, bigfft_dct3, bigfft_dct4, bigfft_dst1, bigfft_dst2, bigfft_dst3, bigfft_dst4, &
    bigfft_options, bigfft_context, bigfft_plan, bigfft_field, bigfft_box, bigfft_memory, bigfft_report, &
    bigfft_argument, bigfft_operation, bigfft_set, bigfft_transform, bigfft_operator, bigfft_tile, &
    bigfft_tile_procedure, bigfft_result, bigfft_values
  use bigfft_pipelines
  use bigfft_plans
  use bigfft_programs
  use bigfft_shorthands
  implicit none
end module
