"""A torch training that any worker can continue, and that keeps its best weights."""

import math

import optuna
import torch
from sklearn.datasets import load_digits
from torch import nn

import optsvc

IMAGES, LABELS = map(torch.tensor, load_digits(return_X_y=True))
IMAGES = IMAGES.float() / 16
TRAINING_ROWS, BATCH_SIZE, EPOCHS = 1400, 64, 60


def validation_loss(trial: optuna.Trial) -> float:
    torch.manual_seed(0)
    units = trial.suggest_int("units", 16, 256, log=True)
    dropout = nn.Dropout(trial.suggest_float("dropout", 0, 0.5))
    model = nn.Sequential(nn.Linear(64, units), nn.ReLU(), dropout, nn.Linear(units, 10))
    rate = trial.suggest_float("learning_rate", 1e-3, 3e-2, log=True)
    optimizer = torch.optim.AdamW(model.parameters(), rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    best = {"loss": math.inf}  # in a dict, because a plain variable could not be restored

    parts = {"model": model, "optimizer": optimizer, "schedule": schedule, "best": best}
    for epoch in optsvc.resumable(trial, range(EPOCHS), **parts):
        model.train()
        for rows in torch.randperm(TRAINING_ROWS).split(BATCH_SIZE):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(IMAGES[rows]), LABELS[rows]).backward()
            optimizer.step()
        schedule.step()
        with torch.no_grad():
            scores = model.eval()(IMAGES[TRAINING_ROWS:])
        loss = nn.functional.cross_entropy(scores, LABELS[TRAINING_ROWS:]).item()
        trial.report(loss, epoch)
        if loss < best["loss"]:
            best["loss"] = loss
            optsvc.keep_artifact(trial, "best.safetensors", model)
        if trial.should_prune():  # only with a pruner, such as --pruner curves
            raise optuna.TrialPruned
    return best["loss"]
