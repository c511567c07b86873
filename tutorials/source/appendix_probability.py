# %% [markdown]
r"""
# Appendix B. Probability

This appendix collects all the probability that the book uses. The table is for looking
things up. The sections after it explain each rule, and check it with numbers.
Logarithms are natural, so their unit is the nat. To get bits, divide by
$\log 2 = 0.693$.

**Running time:** about 5 seconds on two cores.

## On one page

| Name | Rule | Chapter |
|---|---|--:|
| Sum rule | $P(x) = \sum_z P(x, z)$ | 10 |
| Product rule | $P(x, z) = P(z) \, P(x \mid z)$ | 1, 10 |
| Chain rule of probability | $P(w_1, \dots, w_T) = \prod_t P(w_t \mid w_{\lt t})$ | 1 |
| Independence | $P(x, z) = P(x) \, P(z)$ | 11 |
| Bayes' rule | $P(z \mid x) = P(z) \, P(x \mid z) / P(x)$ | 10 |
| Expectation | $\mathbb{E}_Q[f] = \sum_z Q(z) \, f(z)$ | 10 |
| Linearity | $\mathbb{E}[a f + g] = a \, \mathbb{E}[f] + \mathbb{E}[g]$ | 10 |
| Variance | $\mathrm{Var}[f] = \mathbb{E}[(f - \mathbb{E}[f])^2] = \mathbb{E}[f^2] - \mathbb{E}[f]^2$ | 11 |
| Scale and shift | $\mathrm{Var}[a f + b] = a^2 \, \mathrm{Var}[f]$ | 11 |
| Monte Carlo | The mean of $K$ draws is off by about $\sqrt{\mathrm{Var}[f] / K}$ | 10 |
| Importance sampling | $\mathbb{E}_P[f] = \mathbb{E}_Q[f \, P / Q]$ | 10 |
| Jensen's inequality | $\mathbb{E}[\log f] \le \log \mathbb{E}[f]$ | 10 |
| Entropy | $\mathbb{E}_Q[-\log Q(z)]$ | 1 |
| Cross-entropy | $\mathbb{E}_Q[-\log P(z)]$ | 1 |
| KL divergence | $\mathrm{KL}[Q \parallel P] = \mathbb{E}_Q[\log Q(z) - \log P(z)] \ge 0$ | 10 |
| Perplexity | $\exp(\text{nll per token})$ | 1 |
| Mutual information | $\mathbb{E}_{P(x)}[\mathrm{KL}[P(z \mid x) \parallel P(z)]]$ | |
| Gaussian | $\log \mathcal{N}(z; m, v) = -\frac{1}{2} (\log (2\pi v) + (z - m)^2 / v)$ | 11 |
| Drawing from it | $z = m + \sqrt{v} \, \varepsilon$, with $\varepsilon$ from $\mathcal{N}(0, 1)$ | 11 |
| KL of two Gaussians | $\frac{1}{2} (\log (v_p / v_q) + (v_q + (m_q - m_p)^2) / v_p - 1)$ | 11 |
| Log-sum-exp | $\log \sum_i e^{a_i} = c + \log \sum_i e^{a_i - c}$, with $c = \max_i a_i$ | 2, 10 |
| Bootstrap | Resample the data to see how much a score could vary | 14 |
"""

# %%
import numpy as np

from minivhred.course.notebook import set_up, show, show_table
from minivhred.plots import BLUE, GREEN, GREY, ORANGE, new_figure

set_up()
SEED = 0
rng = np.random.default_rng(SEED)

# %% [markdown]
r"""
## The sum rule, the product rule and Bayes' rule

A **distribution** gives each outcome a probability. None is negative, and together they
add up to 1. With two variables, the **joint** probability $P(x, z)$ is the chance that
both take the given values. In our example, $z$ is the topic of a conversation, and $x$
is a word that we hear. The numbers are made up.
"""

# %%
topics, words = ["parakeets", "cats"], ["feathers", "fur", "cute"]
joint = np.array([[0.15, 0.02, 0.08], [0.05, 0.38, 0.32]])  # P(x, z), a row for each z

# %% tags=["hide-input"]
assert np.isclose(joint.sum(), 1)
show_table(["", *words], [[name, *row] for name, row in zip(topics, joint)], digits=2)

# %% [markdown]
r"""
To remove one variable, add over all its values. This is the **sum rule**, and its
result is called a **marginal** probability. The word "feathers" has the probability
$0.15 + 0.05 = 0.2$.

To take one variable as known, keep only its row or column, and rescale that to add up
to 1. The result is a **conditional** probability. The bar in $P(x \mid z)$ is read as
"given".

$$
\begin{aligned}
P(x) &= \sum_z P(x, z) \\
P(x \mid z) &= \frac{P(x, z)}{P(z)}
\end{aligned}
$$

Multiply the second equation by $P(z)$, and you have the **product rule**. It works in
either order, so $P(z) \, P(x \mid z) = P(x, z) = P(x) \, P(z \mid x)$. Divide by
$P(x)$, and you have **Bayes' rule**:

$$
P(z \mid x) = \frac{P(z) \, P(x \mid z)}{P(x)}
$$

Only a quarter of these conversations are about parakeets. After we hear "feathers",
that chance becomes $0.15 / 0.2 = 0.75$. Two variables are **independent** if one tells
us nothing about the other. Then $P(x, z) = P(x) \, P(z)$ for every pair of values. Ours
are not.
"""

# %%
p_z, p_x = joint.sum(axis=1), joint.sum(axis=0)
x_given_z = joint / p_z[:, None]  # each row adds up to 1
z_given_x = joint / p_x  # each column adds up to 1

assert np.allclose(z_given_x, p_z[:, None] * x_given_z / p_x)  # Bayes' rule
assert np.allclose(z_given_x[:, 0], [0.75, 0.25])
assert not np.allclose(joint, np.outer(p_z, p_x))
print(f"P(z) = {p_z}    P(x) = {p_x}    P(z | feathers) = {z_given_x[:, 0]}")

# %% [markdown]
r"""
Use the product rule again and again, and you can split any sequence into steps:

$$
\begin{aligned}
& P(w_1, w_2, w_3) \\
&= P(w_1, w_2) \, P(w_3 \mid w_1, w_2) && \text{product rule} \\
&= P(w_1) \, P(w_2 \mid w_1) \, P(w_3 \mid w_1, w_2) && \text{and once more}
\end{aligned}
$$

This is the **chain rule of probability**. It assumes nothing. It is why a model that
predicts one token at a time can describe any distribution over sentences.
"""

# %%
p123 = rng.dirichlet(np.ones(27)).reshape(3, 3, 3)  # any distribution over 3 tokens
p12 = p123.sum(axis=2, keepdims=True)
p1 = p12.sum(axis=1, keepdims=True)
second, third = p12 / p1, p123 / p12
assert np.allclose(second.sum(axis=1), 1) and np.allclose(third.sum(axis=2), 1)
assert np.allclose(p1 * second * third, p123)

# %% [markdown]
r"""
## Expectation and variance

Let $z$ come from a distribution $Q$, and let $f(z)$ be a number that depends on it. The
**expectation** is the weighted average, $\mathbb{E}_Q[f] = \sum_z Q(z) f(z)$. We leave
out the $Q$ when it is clear. It is a sum, so it is **linear**:
$\mathbb{E}[a f + g] = a \, \mathbb{E}[f] + \mathbb{E}[g]$ for a constant $a$ and any
other function $g$.

The **variance** is the average squared distance from the mean $m = \mathbb{E}[f]$. Its
square root is the **standard deviation**.

$$
\begin{aligned}
\mathrm{Var}[f] &= \mathbb{E}[(f - m)^2] && \text{definition} \\
&= \mathbb{E}[f^2] - 2m \, \mathbb{E}[f] + m^2 && \text{expand; linearity} \\
&= \mathbb{E}[f^2] - m^2 && \mathbb{E}[f] = m
\end{aligned}
$$

Adding a constant $b$ moves $f$ and its mean together, and changes no distance.
Multiplying by $a$ multiplies each distance by $a$. So
$\mathrm{Var}[a f + b] = a^2 \, \mathrm{Var}[f]$.

For a sum, write $m_f$ and $m_g$ for the two means, and expand the square:

$$
\begin{aligned}
\mathrm{Var}[f + g] &= \mathrm{Var}[f] + \mathrm{Var}[g] \\
&\quad + 2 \, \mathbb{E}[(f - m_f)(g - m_g)]
\end{aligned}
$$

If $f$ and $g$ are independent, the last expectation splits into
$\mathbb{E}[f - m_f] \, \mathbb{E}[g - m_g]$, which is zero. So **the variances of
independent terms add**. That is why a linear layer with $D$ inputs starts with weights
of variance $1/D$: its output is a sum of $D$ terms.
"""


# %%
def variance(f, q):
    return q @ (f - q @ f) ** 2


q, f = np.array([0.2, 0.3, 0.5]), np.array([10.0, 20.0, 40.0])
assert np.isclose(q @ f, 28) and np.isclose(q @ (3 * f + f**2), 3 * 28 + q @ f**2)
assert np.isclose(variance(f, q), q @ f**2 - 28**2)
assert np.isclose(variance(3 * f + 7, q), 9 * variance(f, q))
sums, chances = np.add.outer(f, f).ravel(), np.outer(q, q).ravel()  # two separate draws
assert np.isclose(variance(sums, chances), 2 * variance(f, q))
print(f"mean {q @ f:.0f}    variance {variance(f, q):.0f}")

# %% [markdown]
r"""
## Monte Carlo

When a sum has too many terms, draw $K$ independent values $z_k$ from $Q$, and take the
mean of $f(z_k)$. By linearity, the expectation of this **Monte Carlo estimate** is
exactly $\mathbb{E}_Q[f]$. We say that it is **unbiased**. The two rules for the
variance tell us how large its error is:

$$
\begin{aligned}
\mathrm{Var}\left[\frac{1}{K} \sum_k f(z_k)\right] &= \frac{1}{K^2} \cdot K \, \mathrm{Var}[f] \\
&= \frac{\mathrm{Var}[f]}{K}
\end{aligned}
$$

The square root of this is the **standard error**. One more correct digit costs a
hundred times as many draws. The number of possible values of $z$ does not appear in the
formula at all. A minibatch's gradient is an estimate of this kind.
"""

# %% tags=["hide-input"]
Ks = np.array([1, 4, 16, 64, 256])
measured = [rng.choice(f, size=(4000, K), p=q).mean(axis=1).std() for K in Ks]
predicted = np.sqrt(variance(f, q) / Ks)
assert np.allclose(measured, predicted, rtol=0.06)

figure = new_figure(size=(5.6, 3.0))
[panel] = figure.axes
panel.plot(Ks, predicted, "--", color=GREY, label=r"$\sqrt{\mathrm{Var}[f] / K}$")
panel.plot(Ks, measured, "o", color=BLUE, label="measured")
panel.set(xscale="log", yscale="log", xlabel="draws, $K$", ylabel="standard error")
panel.legend()
show(figure, "On logarithmic axes, the measured error falls along the predicted line.")

# %% [markdown]
r"""
We may even draw from the wrong distribution, if we correct each draw with a weight.
This is **importance sampling**. It needs $Q(z) \gt 0$ wherever $P(z) \gt 0$.

$$
\begin{aligned}
\mathbb{E}_P[f] &= \sum_z P(z) f(z) \\
&= \sum_z Q(z) \, \frac{P(z)}{Q(z)} f(z) \\
&= \mathbb{E}_Q\left[\frac{P(z)}{Q(z)} f(z)\right]
\end{aligned}
$$
"""

# %%
p = np.array([0.5, 0.3, 0.2])
z = rng.choice(3, size=100_000, p=q)
estimate = (p[z] / q[z] * f[z]).mean()
assert abs(estimate - p @ f) < 0.1
print(f"under P: {p @ f:.2f}    from weighted draws of Q: {estimate:.2f}")

# %% [markdown]
r"""
## Jensen's inequality

The logarithm bends downward, so it lies below each of its tangent lines. Let $f$ be
positive, and take the tangent at $m = \mathbb{E}[f]$, where the slope is $1/m$.

$$
\begin{aligned}
\log f &\le \log m + (f - m) / m && \text{below the tangent} \\
\mathbb{E}[\log f] &\le \log m + (\mathbb{E}[f] - m) / m && \text{average both sides} \\
\mathbb{E}[\log f] &\le \log \mathbb{E}[f] && \mathbb{E}[f] = m
\end{aligned}
$$

The two sides are equal only if $f$ never varies. In the figure, $f$ is 1 or 9 with
equal chance.
"""

# %% tags=["hide-input"]
for any_q, any_f in zip(rng.dirichlet([1, 1, 1], 500), rng.uniform(0.1, 9, (500, 3))):
    assert any_q @ np.log(any_f) < np.log(any_q @ any_f)

figure = new_figure(size=(5.6, 3.0))
[panel] = figure.axes
values, ends = np.linspace(0.7, 10, 200), np.array([1, 9])
panel.plot(values, np.log(values), color=BLUE)
panel.plot(ends, np.log(ends), "o--", color=GREY)
panel.plot(5, np.log(ends.mean()), "^", c=GREEN, ms=10, label="log of the mean")
panel.plot(5, np.log(ends).mean(), "s", c=ORANGE, ms=9, label="mean of the logs")
panel.set(xlabel="$f$", ylabel=r"$\log f$")
panel.legend(loc="lower right")
show(figure, "The middle of a chord of the logarithm lies below the curve.")

# %% [markdown]
r"""
## Entropy, cross-entropy and the KL divergence

The **surprisal** of $z$ is $-\log P(z)$. It is zero for a certain event, and
large for a rare one. Suppose that the data come from $Q$, and that our model is $P$.

$$
\begin{aligned}
& \mathbb{E}_Q[-\log P(z)] && \text{cross-entropy} \\
&= \mathbb{E}_Q[-\log Q(z)] && \text{entropy} \\
&\quad + \mathbb{E}_Q\left[\log \frac{Q(z)}{P(z)}\right] && \mathrm{KL}[Q \parallel P]
\end{aligned}
$$

The **cross-entropy** is the model's average surprisal. The mean nll on test data is a
Monte Carlo estimate of it. The **entropy** is the surprisal that remains even for a
model that knows the truth. It is the book's "floor". The **KL divergence** is the
difference, and the only part that training can reduce. It is never negative. That is
**Gibbs' inequality**, and Jensen's proves it:

$$
\begin{aligned}
-\mathrm{KL}[Q \parallel P] &= \mathbb{E}_Q\left[\log \frac{P(z)}{Q(z)}\right] \\
&\le \log \mathbb{E}_Q\left[\frac{P(z)}{Q(z)}\right] \\
&\le \log \sum_z P(z) = 0
\end{aligned}
$$

The KL is zero only when $P = Q$. In general it changes if we swap $P$ and $Q$.

The **perplexity** is $e$ to the power of the cross-entropy per token. A model that
spreads its probability evenly over $V$ tokens has the cross-entropy $\log V$, and the
perplexity $V$. So a perplexity of 50 means "as unsure as a fair choice among 50".
"""


# %%
def cross_entropy(q, p):
    return -q @ np.log(p)


def kl(q, p):
    return q @ np.log(q / p)


# %% tags=["hide-input"]
assert np.isclose(cross_entropy(q, p), cross_entropy(q, q) + kl(q, p))
assert all(kl(a, b) > 0 for a, b in rng.dirichlet([1, 1, 1], (500, 2)))
uniform = np.full(3, 1 / 3)
assert not np.isclose(kl(q, uniform), kl(uniform, q))
assert np.isclose(np.exp(cross_entropy(q, uniform)), 3)
row = [cross_entropy(q, p), cross_entropy(q, q), kl(q, p)]
show_table(["cross-entropy", "entropy", "KL"], [row])

# %% [markdown]
r"""
The **mutual information** of $x$ and $z$ is how much one tells us about the other. It
is the KL from what we believe after seeing $x$ to what we believed before, averaged
over $x$. It is zero only for independent variables. The library uses it to ask how much
VHRED's $z$ says about a reply.

$$
\begin{aligned}
& \sum_x P(x) \, \mathrm{KL}[P(z \mid x) \parallel P(z)] && \text{definition} \\
&= \sum_x \sum_z P(x, z) \log \frac{P(z \mid x)}{P(z)} && \text{the KL; product rule} \\
&= \mathbb{E}[-\log P(z)] - \mathbb{E}[-\log P(z \mid x)] && \text{log of a ratio}
\end{aligned}
$$

The last two expectations are over the joint distribution. So the mutual information is
also the amount by which seeing $x$ lowers the entropy of $z$.
"""

# %%
information = sum(px * kl(after, p_z) for px, after in zip(p_x, z_given_x.T))
before, after = cross_entropy(p_z, p_z), -(joint * np.log(z_given_x)).sum()
assert np.isclose(information, before - after)
print(f"One word gives {information:.3f} of the topic's {before:.3f} nats.")

# %% [markdown]
r"""
## Densities and Gaussians

For a real number $z$, each exact value has probability zero. A **density** $P(z)$ gives
probability per unit of length, so the probability of an interval is the area above it.
The whole area is 1, but the height may be greater than 1. A log-density can therefore
be positive. Put $\int \dots \mathrm{d}z$ in place of $\sum_z$, and the rules above
still hold. One warning: the entropy of a density can be negative, and depends on the
unit of length. The KL has neither problem.

The **Gaussian** with the mean $m$ and the variance $v$ has the density

$$
\mathcal{N}(z; m, v) = \frac{1}{\sqrt{2 \pi v}} \exp\left(-\frac{(z - m)^2}{2v}\right)
$$

About 68% of its area is within one standard deviation of the mean, and 95% within two.
To draw from it, take $\varepsilon$ from the **standard normal** $\mathcal{N}(0, 1)$,
and compute $z = m + \sqrt{v} \, \varepsilon$. By the rules for scale and shift, this
has the mean $m$ and the variance $v$. [Chapter 11](11_vae.ipynb) shows that its whole
density is right.
"""


# %%
def gaussian(z, m, v):
    return np.exp(-((z - m) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v)


grid, width = np.linspace(-8, 8, 16_001, retstep=True)
m, v = 1.0, 0.09
areas = gaussian(grid, m, v) * width  # thin strips
assert np.allclose([areas.sum(), areas @ grid, variance(grid, areas)], [1, m, v])
within = [areas[abs(grid - m) < n * v**0.5].sum() for n in (1, 2)]
assert np.allclose(within, [0.68, 0.95], atol=0.01)

eps = rng.standard_normal(50_000)
z = m + np.sqrt(v) * eps
assert abs(z.mean() - m) < 0.01 and abs(z.var() - v) < 0.005

# %% tags=["hide-input"]
figure = new_figure(size=(6.4, 3.0))
[panel] = figure.axes
for draws, colour in [(eps, GREY), (z, GREEN)]:
    panel.hist(draws, np.arange(-4, 4, 0.1), density=True, color=colour, alpha=0.3)
panel.plot(grid, gaussian(grid, 0, 1), "--", color=GREY, label=r"$\varepsilon$")
panel.plot(grid, gaussian(grid, m, v), color=GREEN, label=r"$1 + 0.3\,\varepsilon$")
panel.set(xlim=(-3.5, 3.5), xlabel="value", ylabel="density")
panel.legend()
show(
    figure,
    "Histograms of standard normal draws, and of the same draws scaled and shifted. Each "
    "matches its Gaussian curve, and the narrow one rises above 1.",
)

# %% [markdown]
r"""
A **diagonal Gaussian** is a row of independent Gaussians. Its density is a product, so
its log-density is a sum over the dimensions, and so is its KL to another one. For one
dimension, with $Q = \mathcal{N}(m_q, v_q)$ and $P = \mathcal{N}(m_p, v_p)$, chapter 11
derives

$$
\begin{aligned}
& \mathrm{KL}[Q \parallel P] \\
&= \frac{1}{2} \left(\log \frac{v_p}{v_q} + \frac{v_q + (m_q - m_p)^2}{v_p} - 1\right)
\end{aligned}
$$
"""

# %%
mq, vq, mp, vp = 1.0, 0.25, -0.5, 2.0
formula = 0.5 * (np.log(vp / vq) + (vq + (mq - mp) ** 2) / vp - 1)
by_strips = kl(gaussian(grid, mq, vq) * width, gaussian(grid, mp, vp) * width)
assert np.isclose(formula, by_strips)
print(f"formula {formula:.6f}    by strips {by_strips:.6f}")

# %% [markdown]
r"""
## Log-sum-exp

The smallest positive float32 is about $e^{-103}$. A turn of 30 tokens at 4 nats each
has the probability $e^{-120}$, which rounds to zero. So we keep logarithms. A product
becomes a sum, which is easy. For a *sum* of probabilities, whose logarithms are $a_i$,
take out a common factor $e^c$:

$$
\begin{aligned}
\log \sum_i e^{a_i} &= \log \left(e^c \sum_i e^{a_i - c}\right) \\
&= c + \log \sum_i e^{a_i - c}
\end{aligned}
$$

This holds for any $c$. Choose the largest $a_i$. Then one term is exactly 1 and none is
larger, so the sum can neither overflow nor vanish. Softmax and importance sampling both
rely on this. NumPy has it as `np.logaddexp.reduce`.
"""

# %%
a = np.array([-120, -121, -123], np.float32)
c = a.max()
careful = c + np.log(np.exp(a - c).sum())

assert np.exp(a).sum() == 0  # the direct way loses everything
assert np.isclose(careful, np.log(np.exp(a.astype(np.float64)).sum()))
assert np.isclose(careful, np.logaddexp.reduce(a))
print(f"log of the sum = {careful:.3f}")

# %% [markdown]
r"""
## The bootstrap

A test set is a sample. Another sample would give another score, and we would like to
know how different it could be. We have no more data, so the **bootstrap** treats the
test set as if it were the whole world.

1. From the $n$ test dialogues, draw $n$ *with replacement*. Some come twice, and some
   not at all.
2. Compute the score of this new set.
3. Repeat many times. The middle 95% of the scores is a 95% **confidence interval**.

Draw whole dialogues, because the turns of one dialogue are not independent. To compare
two models, use the same draws for both, and take the interval of the difference. A hard
dialogue is hard for both, so much of the noise cancels. This is a **paired**
comparison.

Here are made-up losses on 200 dialogues, for two models. B is truly better by 0.05. The
library's `bootstrap` also takes the number of the dialogue that each value comes from.
"""

# %%
from minivhred.evaluation import bootstrap

n = 200
difficulty = rng.normal(4.0, 0.8, n)
loss_a = difficulty + rng.normal(0, 0.05, n)
loss_b = difficulty - 0.05 + rng.normal(0, 0.05, n)

drawn = rng.integers(n, size=(2000, n))  # a row for each new test set
a, b = loss_a[drawn].mean(axis=1), loss_b[drawn].mean(axis=1)
intervals = np.quantile([a, b, a - b], [0.025, 0.975], axis=1).T

# %% tags=["hide-input"]
assert np.isclose(a.std(), loss_a.std() / np.sqrt(n), rtol=0.1)  # the standard error
assert np.allclose(intervals[0], bootstrap(loss_a, np.arange(n)).interval, atol=0.03)
assert intervals[0, 0] < intervals[1, 1] and intervals[2, 0] > 0
names = ["model A", "model B", "A minus B, paired"]
show_table(["", "from", "to"], [[name, *ends] for name, ends in zip(names, intervals)])

# %% [markdown]
r"""
The two models' intervals overlap, yet the interval of their difference is clearly above
zero. So do not judge a difference by whether two intervals overlap.

"95%" is a promise about the method: over many test sets, about 95% of the intervals
contain the true value. With made-up data we know that value, so we can test the
promise.
"""

# %%
hits, resamples = [], drawn[:500]
for losses in rng.normal(4.0, 0.8, (400, n)):  # 400 different test sets
    low, high = np.quantile(losses[resamples].mean(axis=1), [0.025, 0.975])
    hits.append(low < 4.0 < high)
assert 0.89 < np.mean(hits) < 0.99
print(f"{np.mean(hits):.0%} of the intervals contain the true mean.")

# %% [markdown]
r"""
The interval covers only the luck of the test set. It says nothing about the luck of
training. To measure that, train again with other seeds.
"""
