# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the seconds that pyroomacoustics' AuxIVA takes from waveform to waveform.

usage: peer.py FILE SOURCES
"""

import sys
import time

import numpy as np
from pyroomacoustics import bss
from scipy.io import wavfile
from scipy.signal import istft, stft

rate, samples = wavfile.read(sys.argv[1])
frame = 2 ** round(np.log2(rate / 2))
framing = {"nperseg": frame, "noverlap": 3 * frame // 4}
start = time.perf_counter()
mixture = np.ascontiguousarray(stft(samples.T.astype(float), **framing)[2].T)
istft(bss.auxiva(mixture, n_src=int(sys.argv[2]), n_iter=30).T, **framing)
print(time.perf_counter() - start)
