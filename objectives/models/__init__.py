"""The models: the built-in ones, and the registry that also finds users' own."""

from objectives.models.registry import MODELS, ModelRegistry, Supplied, Variant, model_class

__all__ = ["MODELS", "ModelRegistry", "Supplied", "Variant", "model_class"]
