"""De Fréin (2014) transcribed into NumPy, in float64, with no thought for speed."""

import gzip

import numpy as np

EPS = np.finfo(float).eps


def divergence(V, model):
    """Equation 1, with 0 log 0 = 0."""
    return np.sum(V * np.log(np.where(V > 0, V / model, 1)) - V + model)


def update_H(V, W, H):
    """Equation 2."""
    return H * (W.T @ (V / (W @ H))) / W.sum(axis=0)[:, None]


def update_W(V, W, H):
    """Equation 3."""
    return W * ((V / (W @ H)) @ H.T) / H.sum(axis=1)


def nmf(V, W, H, iterations):
    divergences = []
    for _ in range(iterations):
        H = update_H(V, W, H)
        W = update_W(V, W, H)
        divergences.append(divergence(V, W @ H))
    return W, H, divergences


def matlab_round(x):
    return np.sign(x) * np.floor(np.abs(x) + 0.5)


def quantize(V, W, H, steps, before, method, schedule, uniform):
    """Table 1, for H. On the transposed problem it quantizes W."""
    up, down = (matlab_round, matlab_round) if method.startswith("round") else (np.ceil, np.floor)
    x, trials = H / steps[:, None], 0
    for p in schedule:
        trials += 1
        whole = np.where(uniform(x.shape) < p, up(x + 0.5), np.maximum(down(x - 0.5), 0))
        H = steps[:, None] * whole + EPS
        after = divergence(V, W @ H)
        if after < before:
            break
    return whole, H, after, trials


def adapted(V, W, H, whole, steps):
    """Equation 8, scaled to sum 1. On the transposed problem it is equation 9."""
    steps = steps * ((W.T @ (V / (W @ H))) * whole).sum(axis=1) / (W.sum(axis=0) * whole.sum(axis=1))
    return steps / steps.sum()


def imf(V, W, H, w_steps, h_steps, method, iterations, schedule, uniform):
    """Ŵ, Ĥ, their steps, the divergences and the trials. `uniform(shape)` draws numbers from 0 to 1."""
    w_steps, h_steps = w_steps / w_steps.sum(), h_steps / h_steps.sum()
    D, divergences, trials, Vt = divergence(V, W @ H), [], [], V.T.copy()
    for _ in range(iterations):
        H_hat, H, D, h_trials = quantize(V, W, update_H(V, W, H), h_steps, D, method, schedule, uniform)
        h_used = h_steps
        if method.endswith("adapt"):
            h_steps = adapted(V, W, H, H_hat, h_steps)

        W_hat, Wt, D, w_trials = quantize(Vt, H.T, update_W(V, W, H).T, w_steps, D, method, schedule, uniform)
        W, w_used = Wt.T, w_steps
        if method.endswith("adapt"):
            w_steps = adapted(Vt, H.T, Wt, W_hat, w_steps)

        divergences.append(D)
        trials.append([h_trials, w_trials])
    return W_hat.T, H_hat, w_used, h_used, divergences, trials


def run(V, rank, method, rng, iterations):
    """W, H and the two steps, from the paper's random start."""
    W, H = 10 * rng.random((V.shape[0], rank)), 10 * rng.random((rank, V.shape[1]))
    if method == "nmf":
        return *nmf(V, W, H, iterations)[:2], [], []
    schedule = [0.9, 0.9, 0.8, 0.8, 0.7, 0.7]
    return imf(V, W, H, rng.random(rank), rng.random(rank), method, iterations, schedule, rng.random)[:4]


def sequence(W, H, w_steps, h_steps):
    """Equations 10 to 12."""
    numbers = [W.shape[0], W.shape[1], H.shape[1]]
    for r in range(W.shape[1]):
        numbers.extend(W[:, r])
    for r in range(W.shape[1]):
        numbers.extend(H[r, :])
    return " ".join(f"{number:.16g}" for number in [*numbers, *w_steps, *h_steps]).encode()


def gzipped_size(text):
    return len(gzip.compress(text, 6))
