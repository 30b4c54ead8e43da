! Calls triangle 1,000 times.
module sums
  implicit none
contains
  function triangle(count) result(total)
    integer, intent(in) :: count
    integer :: total, i
    total = 0
    do i = 1, count
      if (mod(i, 3) /= 0) total = total + i
    end do
  end function
end module

program main
  use sums
  implicit none
  integer :: i, total
  total = 0
  do i = 1, 1000
    total = total + triangle(i)
  end do
  print *, total
end program
