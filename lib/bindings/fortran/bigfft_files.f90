! Jobs from file to file. Settings and results are the command's: axes are in the file's order, slowest first, from 0.
module bigfft_files
  use bigfft_messages
  use bigfft_operations
  implicit none
  private
  public :: bigfft_run, bigfft_message_procedure

  interface
    integer(c_int) function c_run_task(task, monitor, report, results) bind(c, name="bigfft_run_task")
      import
      type(c_task), intent(in), optional :: task
      type(c_monitor), intent(in) :: monitor
      type(bigfft_report), intent(inout), optional :: report
      type(c_ptr), intent(out) :: results
    end function
  end interface

contains

  ! Files and budgets are among the operation's settings. A pipeline has one "in" or "out" for each of its arrays.
  subroutine bigfft_run(operation, report, results, on_message, stat, errmsg)
    type(bigfft_operation), intent(in) :: operation
    type(bigfft_report), intent(out), optional :: report
    type(bigfft_result), allocatable, intent(out), optional :: results(:)
    procedure(bigfft_message_procedure), optional :: on_message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(held_task), target :: task
    type(c_ptr) :: found
    call hold(task, operation)
    call finish(c_run_task(task%plain, monitor_for(on_message), report, found), stat, errmsg, task%mistake)
    call take_results(found, .false., results)
  end subroutine
end module
