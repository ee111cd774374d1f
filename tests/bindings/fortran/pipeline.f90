program pipeline
  use checks
  implicit none
  type(bigfft_options), parameter :: options = bigfft_options(backend=bigfft_backend_cpu, device_memory=32*bigfft_kib)
  type(bigfft_context) :: context
  type(bigfft_plan) :: plan
  type(bigfft_field) :: field

  field = bigfft_field([nx, ny, nz], bigfft_float64)
  call bigfft_context_create(context, options)
  call test_a_pipeline()
  call test_whole_axes()
  call test_a_kept_kernel()
  call test_on_device()
  call bigfft_context_destroy(context)

contains

  subroutine test_a_pipeline()
    real(dp), target :: u(nx, ny, nz), v(2, nx, ny, nz)
    complex(dp), target :: half((nx + 1)/2, ny, nz)
    type(bigfft_pipeline) :: steps
    type(bigfft_pipeline_array) :: given, modes, scaled(2), results(2)
    type(bigfft_report) :: report, estimated
    type(bigfft_box) :: boxes(3)
    integer :: i

    call bigfft_pipeline_create(steps, field)
    call bigfft_pipeline_input(steps, given)
    call bigfft_pipeline_forward(steps, given, modes)
    call bigfft_pipeline_inverse(steps, given, results(1), stat, errmsg)
    call check_refused("step 2 (inverse) takes a spectrum")
    call bigfft_pipeline_map(steps, scale_by_each_k, [modes], scaled, whole_axes=4, stat=stat, errmsg=errmsg)
    call check_refused("whole_axes")
    call bigfft_pipeline_map(steps, scale_by_each_k, [modes], scaled, whole_axes=[1], name="scaling")
    call bigfft_pipeline_output(steps, modes, strides=[1], stat=stat, errmsg=errmsg)
    call check_refused("strides")
    call bigfft_pipeline_inverse(steps, scaled(1), results(1))
    call bigfft_pipeline_inverse(steps, scaled(2), results(2))
    call bigfft_pipeline_output(steps, results(1))
    call bigfft_pipeline_output(steps, results(2), strides=[2, 2*nx, 2*nx*ny])
    call bigfft_pipeline_output(steps, modes)
    call bigfft_estimate_pipeline(estimated, steps, options)
    call bigfft_plan_pipeline(plan, context, steps)
    call bigfft_pipeline_destroy(steps)

    u = wave(0)
    v = 7
    call bigfft_execute_pipeline(plan, [bigfft_argument(u)], &
                                 [bigfft_argument(u), bigfft_argument(v(2, :, :, :)), bigfft_argument(half)], report)
    call check(all(abs(u - 2*wave(0)) < 1e-12_dp), "the first output, in place")
    call check(all(abs(v(2, :, :, :) - 3*wave(0)) < 1e-12_dp) .and. all(v(1, :, :, :) > 6), "the second, a section")
    call check(all(abs(half/(nx*ny*nz) - peak()) < 1e-14_dp), "the third, a spectrum")
    call check(index(bigfft_describe(report), "scaling") > 0 .and. estimated%passes > 0, "the report")
    call bigfft_pipeline_boxes(plan, outputs=boxes)
    call check(all(boxes(1)%last == shape(u)) .and. all(boxes(3)%last == shape(half)), "the boxes")

    call bigfft_execute_pipeline(plan, [bigfft_argument(u)], [(bigfft_argument(u), i=1, 3)], stat=stat, errmsg=errmsg)
    call check_refused("the output 2 is float64 (15,12,10) with strides (1,15,180)")
    call bigfft_execute_pipeline(plan, [bigfft_argument(u)], [bigfft_argument(u)], stat=stat, errmsg=errmsg)
    call check_refused("3 outputs")
    call bigfft_enqueue_pipeline(plan, [bigfft_argument(u)], [bigfft_argument(u)], c_null_ptr, stat, errmsg)
    call check_refused("on_device")
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_whole_axes()
    real(dp) :: u(nx, ny, nz)
    type(bigfft_field) :: lines
    u = wave(0)
    lines = bigfft_field(shape(u), bigfft_float64, axes=[1])
    call bigfft_plan_operation(plan, context, lines, bigfft_operator(require_whole_last_axis, whole_axes=3))
    call bigfft_execute_in_place(plan, u)
    call check(all(abs(u - wave(0)) < 1e-12_dp), "whole axes")
    call bigfft_plan_destroy(plan)
    call bigfft_plan_operation(plan, context, lines, bigfft_operator(scale_by_kx, whole_axes=0), stat, errmsg)
    call check_refused("whole_axes")
  end subroutine

  subroutine test_a_kept_kernel()
    real(dp), target :: kernel(3, 1, 1)
    real(dp) :: u(nx, ny, nz)
    kernel(:, 1, 1) = [0, 0, 2]
    call bigfft_plan_operation(plan, context, field, bigfft_convolution(kernel, bigfft_boundary_wrap, keep_kernel=.true.))
    kernel = 9
    call bigfft_execute(plan, wave(0), u)
    call check(all(abs(u - 2*wave(1)) < 1e-12_dp), "a kept kernel")
    call bigfft_enqueue(plan, wave(0), u, c_null_ptr, stat, errmsg)
    call check_refused("on_device")
    call bigfft_enqueue_in_place(plan, u, c_null_ptr, stat, errmsg)
    call check_refused("on_device")
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_on_device()
    type(bigfft_report) :: report
    call bigfft_estimate(report, bigfft_field([nx, ny, nz], bigfft_float64, on_device=.true.), &
                         bigfft_options(backend=bigfft_backend_cuda, device_memory=bigfft_gib))
    call check(report%memory%host_bytes == 0, "no staging")
  end subroutine
end program
