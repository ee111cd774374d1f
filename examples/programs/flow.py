# Vorticity, Q and the energy spectrum of a periodic flow.
# Arrays: u, v and w, the velocity along the first, second and third axis.
# Numbers: dk, the width of a shell; bins, the number of shells.
U = fft(u)
V = fft(v)
W = fft(w)
ux = ifft(1j * k[0] * U)
uy = ifft(1j * k[1] * U)
uz = ifft(1j * k[2] * U)
vx = ifft(1j * k[0] * V)
vy = ifft(1j * k[1] * V)
vz = ifft(1j * k[2] * V)
wx = ifft(1j * k[0] * W)
wy = ifft(1j * k[1] * W)
wz = ifft(1j * k[2] * W)

vorticity = stack([wy - vz, uz - wx, vx - uy])
enstrophy = mean((wy - vz) ** 2 + (uz - wx) ** 2 + (vx - uy) ** 2) / 2
Q = -(ux**2 + vy**2 + wz**2) / 2 - (uy * vx + uz * wx + vz * wy)

cells = sum(0 * u + 1)
edges = dk * linspace(0.5, bins + 0.5, bins + 1)
E = shells(abs(U) ** 2 + abs(V) ** 2 + abs(W) ** 2, edges) / (2 * cells**2 * dk)
