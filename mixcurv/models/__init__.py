"""What a result's points mean. Nothing here is public."""

from mixcurv.models.base import Model, Ranked
from mixcurv.models.hierarchy import Horizons
from mixcurv.models.links import Biases
from mixcurv.models.maps import Normalizers

__all__ = ["MODELS", "Biases", "Horizons", "Model", "Normalizers", "Ranked"]

# Those that have a number for each node, by the name under which it is saved.
MODELS = {model.name: model for model in (Ranked, Normalizers, Biases, Horizons)}
