"""From a monitoring record to a validation R²: the task, the models and their scores."""
