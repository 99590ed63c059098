"""The penguin lesson's window: the decision regions, the loss, and the query point's probabilities."""

import numpy as np
from matplotlib.lines import Line2D

from ...numeric import FloatArray
from ..penguin_data import SPECIES, TRAINING_POOL_SIZE
from ..penguins import DEFAULT_STEP_COUNT, METHODS, Experiment, PenguinLesson
from .window import BLUE, GREEN, GREY, ORANGE, Window

SPECIES_COLORS, SPECIES_MARKERS = (ORANGE, BLUE, GREEN), "os^"
METHOD_LABELS = dict(zip(METHODS, ("Softmax", "Softmax, no bias", "Nearest centroid"), strict=True))
BILL_LENGTH_RANGE, FLIPPER_LENGTH_RANGE = (30.0, 62.0), (168.0, 235.0)  # mm: includes every sample
SNAP_DISTANCE = 8  # pixels: a click this near a sample selects it
GRID_SIZE = 200  # points per axis at which the layer is evaluated to draw the decision regions


class PenguinWindow(Window[PenguinLesson]):
    title = "Which penguin is it?"

    def build_layout(self) -> None:
        self.region_plot = self.add_plot(
            (0.06, 0.29, 0.42, 0.6), xlabel="Bill length (mm)", ylabel="Flipper length (mm)"
        )
        self.region_plot.set_title("Click a bird, or anywhere", size=10)
        self.loss_plot = self.add_plot((0.55, 0.66, 0.18, 0.23), xlabel="Step", ylim=(0, 1.2))
        self.loss_plot.set_title("Training loss", size=10)
        self.probability_plot = self.add_plot(
            (0.565, 0.29, 0.165, 0.2), xlim=(0, 1), ylim=(len(SPECIES) - 0.4, -0.6)
        )
        self.probability_plot.set_title("The star's probabilities", size=10)
        self.probability_plot.set_yticks(range(len(SPECIES)), SPECIES)
        self.add_slider("train_count", "Training samples", len(SPECIES), TRAINING_POOL_SIZE, 1)
        self.add_slider("seed", "Seed (train/test split)", 0, 99, 1)
        self.add_slider("step_count", "Training steps", 0, 30, 1)
        self.add_radio_group("method", METHOD_LABELS)

    def handle_click(self, x: float, y: float) -> None:
        experiment = self.lesson.run_experiment()
        plotted_features = experiment.features[
            np.concatenate([experiment.train_indices, experiment.test_indices])
        ]
        to_pixels = self.region_plot.transData.transform
        distances = np.linalg.norm(to_pixels(plotted_features) - to_pixels((x, y)), axis=1)
        if distances.min() <= SNAP_DISTANCE:
            x, y = plotted_features[distances.argmin()].tolist()
        self.update_lesson(bill_length=round(x, 1), flipper_length=round(y, 1))

    def draw_plots(self) -> list[str]:
        lesson, experiment, results = self.lesson, self.lesson.run_experiment(), self.lesson.compute_results()
        self._draw_regions(experiment)
        self.loss_plot.set_xlim(0, max(DEFAULT_STEP_COUNT, lesson.step_count))
        query = results["bird"]
        if query["probabilities"] is None:
            for plot, message in (
                (self.loss_plot, "It needs no training"),
                (self.probability_plot, "It outputs none"),
            ):
                plot.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=plot.transAxes)
        else:
            self.loss_plot.plot(results["loss"], ".-", color="black", clip_on=False)
            for row, probability in enumerate(query["probabilities"].values()):
                self.probability_plot.fill_betweenx(
                    [row - 0.4, row + 0.4], 0, probability, color=SPECIES_COLORS[row], alpha=0.6, lw=0
                )
                self.probability_plot.text(0.03, row, f"{probability:.0%}", va="center")

        match_mask = (experiment.features == [lesson.bill_length, lesson.flipper_length]).all(axis=1)
        true_species = [SPECIES[label] for label in np.unique(experiment.labels[match_mask])]
        label_text = (
            f"True species: {' or '.join(true_species)}."
            if true_species
            else "No bird in the data has that size."
        )
        prediction_text = f"predicts {query['species']}" if query["species"] else "cannot choose"
        accuracy_text = "   ".join(
            f"{METHOD_LABELS[method]}: {results['accuracy_by_method'][method]:.1%}" for method in METHODS
        )
        return [
            f"The star: bill {lesson.bill_length:g} mm, flipper {lesson.flipper_length:g} mm."
            f" The layer {prediction_text}. {label_text}",
            "",
            f"Trained on {results['train_rows']} samples."
            f" Accuracy on {results['held_out_rows']} test samples:",
            accuracy_text,
        ]

    def _draw_regions(self, experiment: Experiment) -> None:
        lesson, plot = self.lesson, self.region_plot
        bill_lengths = _build_grid_axis(*BILL_LENGTH_RANGE, lesson.bill_length)
        flipper_lengths = _build_grid_axis(*FLIPPER_LENGTH_RANGE, lesson.flipper_length)
        plot.set(xlim=bill_lengths[[0, -1]], ylim=flipper_lengths[[0, -1]])
        outputs = experiment.compute_outputs(
            lesson.method, np.stack(np.meshgrid(bill_lengths, flipper_lengths), axis=-1)
        )
        legend_handles = {}
        for label, (name, color, marker) in enumerate(
            zip(SPECIES, SPECIES_COLORS, SPECIES_MARKERS, strict=True)
        ):
            margin = outputs[..., label] - np.delete(outputs, label, axis=-1).max(axis=-1)
            if margin.max() > 0:  # before the first step, all outputs are equal
                plot.contourf(bill_lengths, flipper_lengths, margin, [0, np.inf], colors=[color], alpha=0.18)
            test_features, train_features = (
                experiment.features[indices[experiment.labels[indices] == label]]
                for indices in (experiment.test_indices, experiment.train_indices)
            )
            plot.plot(*test_features.T, marker, color=color, ms=4, fillstyle="none")
            (legend_handles[name],) = plot.plot(
                *train_features.T, marker, color=color, ms=7, mec="black", mew=0.7
            )
        legend_handles["test sample"] = Line2D([], [], color=GREY, marker="o", ms=4, fillstyle="none", ls="")
        misclassified = experiment.features[experiment.find_misclassified(lesson.method)]
        (legend_handles["misclassified"],) = plot.plot(*misclassified.T, "x", color="black", ms=7)
        if lesson.method != "softmax":
            name, points = (
                ("zero", experiment.standardizer.mean)
                if lesson.method == "no-bias"
                else ("centroid", experiment.centroids)
            )
            (legend_handles[name],) = plot.plot(*points.T, "P", color="white", mec="black", ms=11)
        # A white disc keeps the star visible among markers of a similar color.
        query_point = lesson.bill_length, lesson.flipper_length
        plot.plot(*query_point, "o", color="white", alpha=0.85, ms=20, clip_on=False)
        plot.plot(*query_point, "*", color="gold", mec="black", ms=16, clip_on=False)
        plot.legend(legend_handles.values(), legend_handles.keys(), loc="upper left", fontsize=8)


def _build_grid_axis(*values: float) -> FloatArray:
    """Return GRID_SIZE evenly spaced points that span `values`."""
    return np.linspace(min(values), max(values), GRID_SIZE)
