"""Walker recognition by MLPCE, as published in Optics Express 15(6), 3271, 2007.

From the paper to the code:

    Figs. 4 and 5, finding an event     pirtrack.signal.walks, which the default recogniser shares
    Fig. 4, feature and background      regression: spectral_feature; method: Background
    Eqs. 3 to 12                        regression: regression
    Section 3, Fig. 9                   regression: TARGETS, speed_levels, left_out_predictions, rmsep
    Eqs. 13 to 15 and 17                regression: Gaussian
    Eq. 16, Fig. 12                     method: Mlpce; regression: Roc
    Table 2, Figs. 5 to 12              protocol, figures

Where the paper is silent:

- The feature is the event at 50 Hz less its mean, through a 1,024-point FFT, as magnitudes up to 8 Hz.
- The background is one Gaussian over all enrolled spectra, scaled to unit length. A walk is rejected at three times
  the distance of the furthest enrolled one.
- Speeds are labelled by k-means on each spectrum's centre of mass, with at least five walks a level.
- One number of factors serves both axes, from 2 to 30 and at most a quarter of the walks.
- ROC curves set a person's own walks, each left out in turn, against the other enrolled people's. With one person, the
  threshold rejects a tenth of their walks.
- The paper's strangers imitated the enrolled people. The simulated ones do not.
"""
