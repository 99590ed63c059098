"""The Palmer penguins, measured by Kristen Gorman and Palmer Station LTER (CC0), and the train/test split."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numeric import FloatArray

IndexArray = NDArray[np.intp]

SPECIES = ("Adelie", "Chinstrap", "Gentoo")
FEATURE_COLUMNS = ("bill_length_mm", "flipper_length_mm")
TRAINING_POOL_SIZE = 240  # samples available for training: 70% of the 342 with both features

WHEEL_DATA_PATH = Path(__file__).resolve().with_name("penguins.csv")
CHECKOUT_DATA_PATH = WHEEL_DATA_PATH.parent.parent.parent.parent / "data" / "penguins.csv"


@cache
def load_dataset() -> tuple[FloatArray, IndexArray]:
    """Return the features in mm, and the labels as indices into SPECIES. Two incomplete rows are skipped."""
    data_path = WHEEL_DATA_PATH if WHEEL_DATA_PATH.exists() else CHECKOUT_DATA_PATH
    with data_path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if all(row[name] != "NA" for name in FEATURE_COLUMNS)]
    features = np.array([[float(row[name]) for name in FEATURE_COLUMNS] for row in rows])
    return features, np.array([SPECIES.index(row["species"]) for row in rows])


def split_dataset(train_count: int, seed: int) -> tuple[IndexArray, IndexArray]:
    """Return the training indices, as balanced by species as the pool allows, and the test indices."""
    if not len(SPECIES) <= train_count <= TRAINING_POOL_SIZE:
        raise InputError(
            f"--rows must be from {len(SPECIES)} (one per species) to {TRAINING_POOL_SIZE}, not {train_count}"
        )
    _, labels = load_dataset()
    shuffled_indices = np.random.default_rng(seed).permutation(len(labels))
    pool_indices, test_indices = np.split(shuffled_indices, [TRAINING_POOL_SIZE])
    # Round robin: the first sample of each species, then the second of each, and so on.
    rank_in_species = np.zeros(TRAINING_POOL_SIZE, int)
    for label in range(len(SPECIES)):
        species_mask = labels[pool_indices] == label
        rank_in_species[species_mask] = np.arange(species_mask.sum())
    return pool_indices[np.argsort(rank_in_species, kind="stable")[:train_count]], test_indices
