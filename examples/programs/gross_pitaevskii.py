# Strang's split steps for i dpsi/dt = -laplacian(psi) / 2 + (trap + g |psi|**2) psi.
# Array: psi, the wave function.
# Numbers: dt; steps; g; omega and centre, the trap's frequency and its place along every axis.
trap = omega**2 * ((x[0] - centre) ** 2 + (x[1] - centre) ** 2 + (x[2] - centre) ** 2) / 2
for _ in range(steps):
    psi = psi * exp(-0.5j * dt * (trap + g * abs(psi) ** 2))
    psi = ifft(exp(-0.5j * dt * abs(k) ** 2) * fft(psi))
    psi = psi * exp(-0.5j * dt * (trap + g * abs(psi) ** 2))

# By Parseval's theorem, a mean over the spectrum is a sum over the cells.
density = abs(psi) ** 2
kinetic = mean(abs(k) ** 2 * abs(fft(psi)) ** 2) / 2 / sum(density)
energy = kinetic + sum((trap + g * density / 2) * density) / sum(density)
