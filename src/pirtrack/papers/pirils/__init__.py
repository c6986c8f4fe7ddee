"""Locating people by PIRILS, as published in Sensors 22(23), 9450, 2022.

From the paper to the code:

    3.1, Eq. 1 and 3, Table 2       records: Segmenter, labelled, coverage
    3.2, Eq. 2                      features: short_time_energy, Quantiser, code, shuffle_sample
    3.3, 4.2                        network, which classifier runs without torch
    3.4, Algorithm 1, Eq. 4 to 9    scores: reliability
    3.5                             method: PirilsModel
    4.1, 4.3                        simulation, experiment, and protocol: split
    4.5, Table 3                    scores: offsets, mean_absolute_errors
    5.2, Table 4, and 6             protocol: response_times, with_window
    Figures 2, 3 and 7 to 11        report

Where the paper is silent or contradicts itself:

- Eq. 2 weights sensor p by 2^p, yet its codes end at 15. The weight here is 2^(p-1).
- The energy is the mean square of the last 25 samples, about the sensor's median in training. Its threshold is the
  median energy in training or, for a sensor with someone in view in under half of the records, the quantile that
  leaves it on for that share.
- A histogram sums to 1. It has a bin for each code that training met, up to the 1,024 commonest.
- Shuffle Sampling makes one record for each measured one, each bin copied from a random record of the same label.
- The LSTM has one step, and the dense layer 128 units. In one step from rest the forget gate and the recurrent weights
  have no effect, so they are not stored.
- Labels are ordered pairs, though (3, 4) and (4, 3) look alike. The report also gives the accuracy in any order.
- Neighbours are cells that share an edge.
- Algorithm 1 can credit one person twice. The one-to-one order with the highest score is taken, the first on a tie.
  The paper's five examples score the same either way.
- "Avg. MAE" is the root of the summed squares of the MAE in x and in y, which fits Table 3.
- The paper cross-validates after Shuffle Sampling, which leaks bins of the test records into training. The report
  gives that, and Shuffle Sampling inside each fold.
- Windows under 256 samples are the start of each record, and longer ones join records of one label.
"""
