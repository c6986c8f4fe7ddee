import numpy as np
import pytest
import shapely

from pirtrack import load_site
from pirtrack.papers.pirils.features import MAX_CODES, Quantiser, code, short_time_energy, shuffle_sample
from pirtrack.papers.pirils.records import coverage
from pirtrack.papers.pirils.scores import mean_absolute_errors, neighbours, offsets, reliability

SITE = load_site("ceiling")
ADJACENT = neighbours([zone.shape for zone in SITE.zones])


def test_energy_is_the_mean_square_of_the_last_25_samples():
    record = np.zeros((1, 40, 1))
    record[0, [1, 10, 12], 0] = 2, -5, np.nan
    energy = short_time_energy(record)[0, :, 0]
    assert energy[[0, 1, 3, 24, 25, 26, 34, 35]] == pytest.approx([0, 4 / 2, 4 / 4, 29 / 25, 29 / 25, 1, 1, 0])


def test_the_example_site_has_the_coverage_of_table_2_and_its_codes():
    table = ["1000", "1010", "0010", "1100", "1111", "0011", "0100", "0101", "0001"]
    assert ["".join(map(str, row)) for row in coverage(SITE, "room").astype(int)] == table
    assert code(coverage(SITE, "room")).tolist() == [1, 5, 4, 3, 15, 12, 2, 10, 8]


def test_64_sensors_have_exact_codes():
    assert code(np.ones((1, 64), bool)).tolist() == [2**64 - 1]


def test_the_histogram_counts_each_code_and_passes_over_those_without_a_bin():
    record = np.full((1, 100, 2), 500.0)
    record[0, 30, 0] = record[0, 50, 1] = 600  # on for samples 30 to 54, and 50 to 74
    every = Quantiser(np.full(2, 500), np.ones(2), np.arange(4, dtype=np.uint64))
    assert every.histograms(record)[0] == pytest.approx([0.55, 0.2, 0.2, 0.05])
    assert every._replace(codes=every.codes[[0, 2]]).histograms(record)[0] == pytest.approx([0.55, 0.2])


def test_the_threshold_is_the_median_energy_unless_the_sensor_seldom_sees_anyone():
    records = 300 + np.random.default_rng(0).normal(size=(20, 256, 2))
    quantiser = Quantiser.learn(records, covered=np.array([0.8, 0.1]))
    assert quantiser.states(records).mean(axis=(0, 1)) == pytest.approx([0.5, 0.1], abs=0.001)


def test_many_sensors_have_a_bounded_number_of_bins():
    records = np.random.default_rng(0).normal(size=(20, 256, 40))
    assert Quantiser.learn(records, np.ones(40)).histograms(records).shape == (20, MAX_CODES)


def test_shuffle_sampling_takes_each_bin_from_a_record_of_the_same_label():
    labels = np.arange(10) % 2
    made = shuffle_sample(100 * np.arange(10)[:, None] + np.arange(16), labels, np.random.default_rng(0))
    assert (made % 100 == np.arange(16)).all()
    assert (labels[made // 100] == labels[:, None]).all()
    assert all(len(set(row)) > 1 for row in made // 100)


def test_neighbours_share_an_edge_even_if_it_is_drawn_a_centimetre_off():
    assert [(np.flatnonzero(ADJACENT[cell - 1]) + 1).tolist() for cell in (4, 3, 5)] == [
        [1, 5, 7],
        [2, 6],
        [2, 4, 6, 8],
    ]
    assert neighbours([shapely.box(0, 0, 1, 1), shapely.box(1.01, 0, 2, 1)])[0, 1]


@pytest.mark.parametrize(
    ("outputs", "parts"),
    [
        pytest.param([(4, 3)], (1, 0, 0, 0), id="right"),
        pytest.param([(1, 3), (7, 3)], (0.5, 0.25, 0, 0), id="item 1"),
        pytest.param([(4, 2), (4, 6)], (0.5, 0.25, 0, 0), id="item 2"),
        pytest.param([(3, 4)], (0, 0, 1, 0), id="item 3"),
        pytest.param([(3, 1), (3, 7)], (0, 0, 0.5, 0.25), id="item 4"),
        pytest.param([(2, 4), (6, 4)], (0, 0, 0.5, 0.25), id="item 5"),
        pytest.param([(9, 8)], (0, 0, 0, 0), id="both missed"),
        pytest.param([(4, 4)], (0.5, 0, 0, 0), id="one target is not found twice"),
    ],
)
def test_algorithm_1_with_targets_in_cells_4_and_3(outputs, parts):
    for output in outputs:
        assert reliability(np.array([(4, 3)]) - 1, np.array([output]) - 1, ADJACENT) == parts


def test_algorithm_1_averages_over_records_and_takes_three_targets():
    true, found = np.array([(1, 3, 9), (1, 1, 1)]) - 1, np.array([(3, 4, 9), (1, 1, 2)]) - 1
    assert reliability(true, found, ADJACENT) == pytest.approx((3 / 6, 0.5 / 6, 1 / 6, 0.5 / 6))


def test_errors_are_taken_in_the_best_order_and_combined_as_in_table_3():
    errors = offsets(np.array([[(0, 0), (3, 3)]]), np.array([[(3.52, 2.57), (-0.52, 0.43)]]))
    assert errors[0] == pytest.approx(np.array([(-0.52, 0.43), (0.52, -0.43)]))
    assert mean_absolute_errors(errors) == pytest.approx((0.52, 0.43, 0.67), abs=0.005)
