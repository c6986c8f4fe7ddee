import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LinearRegression

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.papers.mlpce.method import Mlpce
from pirtrack.papers.mlpce.protocol import confusion, rates, simulate
from pirtrack.papers.mlpce.regression import (
    FREQUENCIES,
    Gaussian,
    Roc,
    left_out_predictions,
    regression,
    rmsep,
    spectral_feature,
)
from pirtrack.readings import Signal
from pirtrack.signal.walks import find_walks
from pirtrack.walk import STRANGER

RNG = np.random.default_rng(0)
F, M = RNG.normal(size=(12, 20)), RNG.normal(size=(12, 2))


def test_regression_by_hand():
    # The factors are the axes, with singular values 2 and 1. One factor can only fit the first walk.
    spectra, targets = np.array([[2.0, 0], [0, 1]]), np.array([[1.0, 0], [0, 1]])
    assert regression(spectra, targets, 1) == pytest.approx(np.array([[0.5, 0], [0, 0]]))
    assert regression(spectra, targets, 2) == pytest.approx(np.array([[0.5, 0], [0, 1]]))


@pytest.mark.parametrize("variances", [np.full(12, 0.01), np.linspace(0.01, 1, 12)])
def test_regression_is_weighted_least_squares_on_principal_components(variances):
    factors = TruncatedSVD(4, algorithm="arpack", random_state=0).fit(F)
    fitted = LinearRegression(fit_intercept=False).fit(factors.transform(F), M, sample_weight=1 / variances)
    assert regression(F, M, 4, np.diag(variances)) == pytest.approx(factors.components_.T @ fitted.coef_.T)


def test_leaving_one_out_equals_fitting_again():
    again = [[F[i] @ regression(np.delete(F, i, 0), np.delete(M, i, 0), k) for i in range(12)] for k in range(1, 11)]
    assert left_out_predictions(F, M) == pytest.approx(np.array(again))


def test_rmsep_by_hand():
    assert rmsep(np.array([[1.0, 0], [7, 2]]), np.zeros((2, 2))) == pytest.approx([5, 2**0.5])


def test_cluster_by_hand():
    cluster = Gaussian.of(np.array([[0.0, 0], [2, 0], [1, 3]]))
    assert cluster.mean == pytest.approx([1, 1]) and cluster.covariance == pytest.approx(np.diag([1, 3]))
    assert np.exp(cluster.log_density(np.array([2, 1]))) == pytest.approx(np.exp(-0.5) / (2 * np.pi * 3**0.5))
    assert Gaussian.of(M).log_density(M) == pytest.approx(multivariate_normal(*Gaussian.of(M)).logpdf(M))


def test_equal_error_threshold_by_hand():
    roc = Roc.of(np.array([2.0, 5, 6, 7]), np.array([0.0, 1, 3, 5.5]))
    assert [part[roc.equal_error] for part in roc] == [5, 0.25, 0.75]


@pytest.mark.parametrize("rate", [25, 200])
def test_the_feature_of_a_tone(rate):
    times = np.arange(0, 6, 1 / rate)
    feature = spectral_feature(Signal(times, 500 + 10 * np.sin(4 * np.pi * times)), 1, 5)
    assert FREQUENCIES[feature.argmax()] == pytest.approx(2, abs=0.03)
    assert feature.max() == pytest.approx(10 * 4 / 2, rel=0.03)


@pytest.fixture(scope="module")
def walks():
    return [{name: list(find_walks([readings])) for name, readings in part} for part in simulate(0, quick=True)]


def test_the_protocol_on_the_simulator(walks):
    method = Mlpce(Gallery(walks[0]))
    assert all(subject.levels.tolist() == [0] * 10 + [1] * 10 + [2] * 10 for subject in method.subjects.values())
    assert min(rates(confusion(method, walks[1]))) > 0.6


def test_the_background_model_rejects_what_is_no_walk(walks):
    method, walk = Mlpce(Gallery({"A": walks[0]["A"]})), walks[0]["A"][0]
    times = walk.signals["s1"].times
    hum = walk._replace(signals={"s1": Signal(times, 500 + 100 * np.sin(30 * times))})
    assert method.identify(walk).name == "A"
    assert method.evidence(hum) is None and method.identify(hum).name == STRANGER


def test_too_few_walks_say_how_many_are_needed(walks):
    with pytest.raises(InputError, match=r"'A' has 9 walks, and MLPCE needs 15.* 6 more"):
        Mlpce(Gallery({"A": walks[0]["A"][:9]}))
