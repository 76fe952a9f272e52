! Calls a VUMAT as Abaqus/Explicit does, with a block of points for each step in the file `in`.
! The default real is the solver's precision.
program solver
  implicit none
  integer :: n, nshr, nstatev, steps, m, i
  double precision :: card(3), clock(3), began, ended
  double precision, allocatable :: given(:,:)
  real, allocatable :: state(:,:,:), stress(:,:,:), u(:,:,:), energy(:,:,:), strain(:,:)
  real, allocatable :: warmth(:), density(:), unused(:,:)
  character(80) :: name = 'MATERIAL'
  integer :: old, new

  open (10, file='in', access='stream')
  open (11, file='out', access='stream', status='replace')
  read (10) n, nshr, nstatev, steps, card
  m = 3 + nshr
  allocate (given(n, 2*m+2), state(n, nstatev, 2), stress(n, m, 2), u(n, m, 2), energy(n, 2, 2))
  allocate (unused(n, 9))
  state = 0; stress = 0; energy = 0; u = 0; u(:, 1:3, :) = 1
  unused = huge(1.0)
  old = 1; new = 2
  call cpu_time(began)
  do i = 1, steps
    read (10) clock, given
    u(:, :, new) = real(given(:, 1:m))
    strain = real(given(:, m+1:2*m))
    warmth = real(given(:, 2*m+1))
    density = real(card(3) / given(:, 2*m+2))
    ! Nothing may be assumed of what the new arrays hold.
    state(:, :, new) = -7; stress(:, :, new) = -7; energy(:, :, new) = -7
    call vumat(n, 3, nshr, nstatev, 0, 2, nint(clock(3)), real(clock(1)), real(clock(1)), &
      real(clock(2)), name, unused, unused, real(card(1:2)), density, strain, unused, &
      warmth, u(:, :, old), unused, unused, stress(:, :, old), state(:, :, old), &
      energy(:, 1, old), energy(:, 2, old), warmth, u(:, :, new), unused, unused, &
      stress(:, :, new), state(:, :, new), energy(:, 1, new), energy(:, 2, new))
    write (11) dble(stress(:, :, new)), dble(strain(:, 3)), dble(energy(:, :, new))
    if (clock(1) == 0) stress(:, :, new) = 0  ! the data check's strains were invented
    old = new; new = 3 - old
  end do
  call cpu_time(ended)
  print *, ended - began
end program solver

subroutine xplb_abqerr(level, message, intv, realv, charv)
  character(*) :: message
  character(8) :: charv(*)
  dimension intv(*), realv(*)
  print '(a)', message
  if (level == -3) stop 3
end subroutine xplb_abqerr
