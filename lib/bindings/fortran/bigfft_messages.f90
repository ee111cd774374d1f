! Passes the messages of a job on files to the caller's procedure. Not for users.
module bigfft_messages
  use, intrinsic :: iso_fortran_env, only: error_unit
  use bigfft_types
  implicit none
  private
  public :: bigfft_message_procedure, monitor_for

  abstract interface
    subroutine bigfft_message_procedure(message)
      character(*), intent(in) :: message
    end subroutine
  end interface

contains

  ! Without a procedure, warnings go to standard error.
  type(c_monitor) function monitor_for(on_message) result(monitor)
    procedure(bigfft_message_procedure), optional :: on_message
    monitor = c_monitor(on_message=c_funloc(pass_message))
    if (present(on_message)) monitor%user = c_funloc(on_message)
  end function

  subroutine pass_message(message, user) bind(c, name="")
    type(c_ptr), value :: message
    type(c_funptr), value :: user
    procedure(bigfft_message_procedure), pointer :: on_message
    character(:), allocatable :: text
    text = text_at(message)
    if (c_associated(user)) then
      call c_f_procpointer(user, on_message)
      call on_message(text)
    else if (index(text, "warning:") == 1) then
      write (error_unit, '(2a)') "bigfft: ", text
    end if
  end subroutine
end module
