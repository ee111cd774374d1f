import warnings

import numpy as np
import pytest
import scipy.ndimage
from support import Lazy, noise

import bigfft


def crops(shape, shifts, smoothness=1.5, grain=0.02, seed=0):
    """Noisy views of one scene that is not periodic: one as it is, and one from each shift further on."""
    margin = np.abs(shifts).max(0).astype(int) + 8
    modes = scipy.ndimage.fourier_gaussian(np.fft.fftn(noise(shape + margin, seed=seed)), smoothness)
    views = [np.fft.ifftn(scipy.ndimage.fourier_shift(modes, np.negative(s))).real for s in (0, *shifts)]
    views = np.stack(views)[:, *map(slice, shape)] / views[0].std()
    return (500 + 100 * (views + grain * noise(views.shape, seed=seed + 1))).astype("f4")


@pytest.mark.parametrize(
    ("shape", "shift", "smoothness", "grain", "tolerance"),
    [
        ((128, 128), (63.5, -64.3), 3, 0.01, 0.03),
        ((90, 101), (10.5, -20.3), 7, 0.1, 0.2),
        ((128, 128), (-10.5, 20.3), 2, 1, 0.15),
        ((300, 400), (40.4, -283.3), 1, 0.3, 0.03),
        ((12, 30, 112), (2, 5, 84), 1.2, 0.02, 0.03),
        ((1500,), (-1000.7,), 2, 0.1, 0.05),
    ],
)
def test_shifts_of_crops(shape, shift, smoothness, grain, tolerance):
    found = bigfft.register(*crops(shape, [shift], smoothness, grain), shifts_only=True)
    np.testing.assert_allclose(found.shifts, [shift], atol=tolerance)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_brightness_does_not_matter(scale):
    a, b = crops((80, 70), [(20.4, -7.2)])
    uneven = (0.3 * b + np.linspace(30000, 30100, 70, dtype="f4")) * np.float32(scale)
    np.testing.assert_allclose(bigfft.register(a, uneven)[1].shifts, [(20.4, -7.2)], atol=0.03)


def test_a_few_bright_cells_decide_only_if_there_is_nothing_else():
    a, b = crops((128, 128), [(13.3, -0.6)], 3)
    a[40, 50] = b[100, 7] = 10000
    np.testing.assert_allclose(bigfft.register(a, b)[1].shifts, [(13.3, -0.6)], atol=0.1)
    y, x = np.ogrid[:160, :160]
    beads = [40 * np.exp(-((y - at) ** 2 + (x - 90) ** 2) / 4) for at in (90, 80.5)] + noise((2, 160, 160))
    np.testing.assert_allclose(bigfft.register(*beads)[1].shifts, [(9.5, 0)], atol=0.15)


@pytest.mark.parametrize("shift", [(0, 0), (0.4, -0.3), (2.3, 1.2), (13.3, -20.6)])
def test_a_cameras_pattern_does_not_hold_the_shift_at_zero(shift):
    frames = crops((128, 128), [shift], 2, 0.1)
    pattern = noise((128, 128), seed=3)
    is_hot = pattern > 2.5
    is_hot[60:62, 70:72] = True
    first, second = np.stack([np.where(is_hot, 65535, frames), frames + 100 * pattern], 1)
    found = bigfft.register(first, second, axes=(1, 2), shifts_only=True)
    assert found.clear.all()
    np.testing.assert_allclose(found.shifts, [shift] * 2, atol=0.1)


def test_hot_pixels_in_every_plane_of_a_stack():
    stacks = np.where(noise((48, 64), seed=3) > 2.3, 65535, crops((16, 48, 64), [(0.6, 2.3, -1.2)]))
    found = bigfft.register(*stacks.astype("u2"), shifts_only=True)
    np.testing.assert_allclose(found.shifts, [(0.6, 2.3, -1.2)], atol=0.05)


def test_a_cameras_pattern_alone_is_no_match():
    scenes = np.stack([crops((128, 128), [(0, 0)], 2, seed=seed)[0] for seed in (10, 20)])
    pattern = noise((128, 128), seed=3)
    for frames in np.where(pattern > 2.5, 65535, scenes), scenes + 100 * pattern:
        with pytest.warns(RuntimeWarning, match="not clear"):
            bigfft.register(*frames, shifts_only=True)


@pytest.mark.parametrize("shape", [(65, 65), (6, 40, 40)])
def test_a_grainy_sample_is_not_taken_for_the_camera(shape):
    shifts = np.outer([0, 0.03, 0.12, 0.3, 1], np.ones(len(shape)))
    _, found = bigfft.register(crops(shape, shifts, 0, 0.1), along=0, axes=range(1, len(shape) + 1))
    assert found.clear.all()
    np.testing.assert_allclose(found.shifts[1:], shifts, atol=0.05)


@pytest.mark.parametrize("shape", [(128, 128), (300, 400), (8, 128, 128)])
def test_what_stays_in_place_does_not_hold_the_shift_back(shape):
    shifts = [(0.4, -0.6), (2.3, 1.2), (13.3, -20.6)] if len(shape) == 2 else [(0.2, 0.4, -0.6)]
    frames = crops(shape, shifts, 2, 0.05)
    y, x = np.ogrid[: shape[-2], : shape[-1]]
    is_bar = (abs(y - 102) < 3) & (abs(x - 100) < 20)
    dust = 1 - 0.7 * np.exp(-((y % 60 - 30) ** 2 + (x % 50 - 20) ** 2) / 4)
    for movie in (
        np.where(is_bar, 3000, frames),
        np.where(is_bar, 0, frames),
        (frames + 1500) * dust,
        np.where(x < 15, 0, frames),
        frames + 100 * noise(shape[-1:], seed=3),
    ):
        found = bigfft.register(movie, along=0, axes=range(1, movie.ndim), shifts_only=True)
        assert found.clear.all()
        np.testing.assert_allclose(found.shifts[1:], shifts, atol=0.06)


def test_beads_beside_a_scale_bar():
    y, x = np.ogrid[:128, :128]
    spots = np.random.default_rng(1).uniform(20, 90, (12, 2))
    shifts = np.array([(0, 0), (0, 0), (0.4, -0.6)])
    movie = [sum(np.exp(-((y - v) ** 2 + (x - u) ** 2) / 4) for v, u in spots - shift) for shift in shifts]
    movie = np.where((abs(y - 112) < 3) & (abs(x - 100) < 20), 5, movie + 0.03 * noise((3, 128, 128)))
    found = bigfft.register(movie, along=0, axes=(1, 2), shifts_only=True)
    assert found.clear.all()
    np.testing.assert_allclose(found.shifts, shifts, atol=0.08)


@pytest.mark.parametrize(
    ("smoothness", "darkening", "clear"), [(8, 0, 6), (16, 0, 3), (8, 0.7, 0), (4, 2, 0)]
)
def test_a_smooth_scene_is_right_or_not_clear(smoothness, darkening, clear):
    shifts = np.random.default_rng(2).uniform(-40, 40, (6, 2))
    y, x = np.ogrid[-1:1:128j, -1:1:128j]
    tiles = np.stack([crops((128, 128), [s], smoothness, 0, seed) for seed, s in enumerate(shifts)], 1)
    tiles = (tiles + 1000) * np.exp(-darkening * (x * x + y * y)) + 2 * noise(tiles.shape)
    with warnings.catch_warnings(record=True, action="always") as said:
        found = bigfft.register(*tiles, axes=(1, 2), shifts_only=True)
    assert found.clear.sum() >= clear
    assert darkening == 0 or any("may be off by" in str(warning.message) for warning in said)
    np.testing.assert_allclose(found.shifts[found.clear], shifts[found.clear], atol=0.35)


def test_tiles_with_dark_corners():
    y, x = np.ogrid[-1:1:128j, -1:1:128j]
    tiles = (crops((128, 128), [(60.2, -3.3)], 2) + 1500) * np.exp(-0.7 * (x * x + y * y))
    np.testing.assert_allclose(bigfft.register(*tiles)[1].shifts, [(60.2, -3.3)], atol=0.1)


def test_periodic_arrays_get_the_shorter_shift():
    x = noise((64, 64))
    np.testing.assert_allclose(
        bigfft.register(x, np.roll(x, (5, -27), (0, 1)))[1].shifts, [(-5, 27)], atol=0.01
    )


def test_the_output_is_scipys_shift_where_there_is_data():
    a, b = crops((50, 61), [(-3.3, 12.6)]).astype("f8")
    moved, found = bigfft.register(a, b, device_memory="96K")
    expected = scipy.ndimage.shift(b, found.shifts[0], mode="reflect")
    expected[47:], expected[:, :13] = 0, 0
    np.testing.assert_allclose(moved, expected, rtol=1e-6)


def test_a_match_that_is_not_clear_moves_only_its_own_batch():
    a, b = crops((48, 56), [(2.5, -4.25)])
    stripes = np.broadcast_to(a[0], a.shape)
    lattice = np.outer(np.sin(np.arange(48) * np.pi / 4), np.sin(np.arange(56) * np.pi / 4))
    others = [
        (a, crops(a.shape, [(0, 0)], seed=7)[0]),
        (0 * a + 7, 0 * a + 7),
        (0 * a, b),
        (stripes, stripes),
    ]
    first, second = (
        np.array([*others, (a, b), (lattice, lattice)], "f4").swapaxes(0, 1).reshape(2, 2, 3, 48, 56)
    )
    for order in "CF":
        moved = second.copy(order)
        with pytest.warns(RuntimeWarning, match="batch .,. is not clear"):
            _, found = bigfft.register(first.copy(order), moved, axes=(2, 3), out=moved)
        assert found.clear.tolist() == [False] * 4 + [True, False]
        np.testing.assert_allclose(found.shifts, np.outer(found.clear, (2.5, -4.25)), atol=0.03)
        assert (moved == second).all((2, 3)).ravel().tolist() == (~found.clear).tolist()


@pytest.mark.parametrize("place", ["memory", "store", "disk", "card"])
def test_channels_of_a_frame_share_its_shift(place, tmp_path):
    shifts = [(0.4, -1.2), (6.7, -2.5)]
    frames = crops((64, 72), shifts)
    movie = np.stack([0 * frames + 9000, frames], 1)
    given, settings = movie.copy(), {}
    if place == "store":
        given = Lazy(given, (2, 1, 32, 72))
    elif place == "disk":
        settings = {"host_memory": "400K", "scratch": tmp_path}
    elif place == "card":
        given = pytest.importorskip("cupy").asarray(movie)
    moved, found = bigfft.register(given, along=0, axes=(2, 3), **settings)
    moved = moved.get() if place == "card" else moved
    np.testing.assert_allclose(found.shifts, [(0, 0), *shifts], atol=0.03)
    np.testing.assert_array_equal(moved[0], movie[0])
    assert (moved - movie[0])[..., 8:, :-4].std() < 3


def test_frames_of_a_data_array_by_name():
    movie = pytest.importorskip("xarray").DataArray(crops((40, 48), [(1.5, -2)]), dims=("time", "y", "x"))
    moved, found = bigfft.register(movie, along="time")
    np.testing.assert_allclose(found.shifts, [(0, 0), (1.5, -2)], atol=0.03)
    assert moved.dims == movie.dims
    np.testing.assert_array_equal(bigfft.register(movie.rename(time="z"), along="z")[1].shifts, found.shifts)


def test_masks_and_holes_on_arrays():
    a, b = crops((40, 48), [(0, 0)], grain=1) - 500
    valid = noise(a.shape, seed=5) < 1
    masked, plain = bigfft.spectrum(a, other=b, mask=valid), bigfft.spectrum(a * valid, other=b * valid)
    assert masked.resolution == pytest.approx(plain.resolution) and masked.resolution > 2
    smooth = bigfft.filter(np.where(valid, 3.0, np.nan), gaussian=2, skip_missing=True)
    np.testing.assert_allclose(smooth, np.where(valid, 3, np.nan))


def test_refusals():
    x = noise((3, 16, 16))
    for arguments, cause in [
        ({}, "either"),
        ({"b": x, "along": 0}, "either"),
        ({"along": 1, "axes": (1, 2)}, "transformed"),
        ({"along": 0, "out": x}, "overlap"),
        ({"along": "t"}, "`along` t"),
        ({"b": 1j * x}, "real"),
    ]:
        with pytest.raises(ValueError, match=cause):
            bigfft.register(x, **arguments)
    with pytest.raises(ValueError, match="no unit"):
        bigfft.filter(x, gaussian="2um")
