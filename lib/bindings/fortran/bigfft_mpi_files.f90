! The module bigfft_files over all ranks, each reading and writing its own part of the same files.
module bigfft_mpi_files
  use bigfft_messages
  use bigfft_operations
  implicit none
  private
  public :: bigfft_mpi_run

  interface
    integer(c_int) function c_mpi_run(comm, task, monitor, report, results) bind(c, name="bigfft_fortran_mpi_run_task")
      import
      integer(c_int), value :: comm
      type(c_task), intent(in), optional :: task
      type(c_monitor), intent(in) :: monitor
      type(bigfft_report), intent(inout), optional :: report
      type(c_ptr), intent(out) :: results
    end function
  end interface

contains

  ! Only rank 0 gets messages.
  subroutine bigfft_mpi_run(comm, operation, report, results, on_message, stat, errmsg)
    integer, intent(in) :: comm
    type(bigfft_operation), intent(in) :: operation
    type(bigfft_report), intent(out), optional :: report
    type(bigfft_result), allocatable, intent(out), optional :: results(:)
    procedure(bigfft_message_procedure), optional :: on_message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(held_task), target :: task
    type(c_ptr) :: found
    call hold(task, operation)
    call finish(c_mpi_run(comm, task%plain, monitor_for(on_message), report, found), stat, errmsg, task%mistake)
    call take_results(found, .false., results)
  end subroutine
end module
