# %% [markdown]
r"""
# Appendix A. Matrix calculus

Every backward pass in this book is made from about a dozen rules. This appendix lists
them in one table. Then it derives each one, and checks it numerically. Use it to look
up a step that went by too quickly.

**You need:** the chain rule and matrix products.
[Chapter 2](02_backward_by_hand.ipynb) introduces the same ideas more slowly.

**Running time:** about 5 seconds on two cores.

## The rules on one page

$L$ is the loss, a single number. For any array $x$, the gradient $dx$ holds
$\partial L / \partial x$ for each entry, so it has the shape of $x$. A vector is a row.
The sign $\odot$ multiplies entry by entry, $\top$ transposes, and $[a; b]$ joins rows
end to end. Each rule takes $dy$, and gives the gradients of the inputs. Its number is
the section that derives it.

| | Operation | Forward | Backward |
|--:|---|---|---|
| 1 | Many paths | $x$ is used more than once | Add the gradients of all its uses |
| 2 | Entrywise function | $y = f(x)$ | $dx = dy \odot f'(x)$ |
| 3 | Addition | $y = a + b$ | $da = dy$, $db = dy$ |
| 3 | Entrywise product | $y = a \odot b$ | $da = dy \odot b$, $db = dy \odot a$ |
| 3 | Entrywise quotient | $y = a / b$ | $da = dy / b$, $db = -dy \odot y / b$ |
| 4 | Matrix product | $y = xW$ | $dx = dy \, W^\top$, $dW = x^\top dy$ |
| 4 | With a transpose | $y = xW^\top$ | $dx = dy \, W$, $dW = dy^\top x$ |
| 5 | Broadcasting | Copy along an axis | Sum $dy$ along that axis |
| 6 | Sum | Sum along an axis | Copy $dy$ along that axis |
| 7 | Indexing | `y = x[ids]` | `np.add.at(dx, ids, dy)`, from zeros |
| 8 | Joining | $y = [a; b]$ | $[da; db] = dy$ |
| 8 | Splitting | $[a; b] = x$ | $dx = [da; db]$ |
| 8 | Reshape, transpose | Move the entries | Move the entries of $dy$ back |
| 9 | Batched product | $y_s = a_s b_s$ for each $s$ | Rule 4, for each $s$ |
| 10 | Softmax of a row | $p = \mathrm{softmax}(a)$ | $da = p \odot (dp - \sum_k p_k \, dp_k)$ |
| 10 | With cross-entropy | $y = -\log p_w$ | $da = dy \cdot (p - \mathrm{onehot}(w))$ |
| 11 | Repeated product | $h_t = h_{t-1} W$, for $T$ steps | $dh_0 = dh_T \, W^\top \cdots W^\top$, with $T$ factors |

Rule 2 needs the derivative of $f$. It is often cheapest to compute from the output $y$.

| $y = f(x)$ | Derivative $f'(x)$ | $y = f(x)$ | Derivative $f'(x)$ |
|---|---|---|---|
| $x^2$ | $2x$ | $\log x$ | $1 / x$ |
| $\sqrt{x}$ | $1 / (2y)$ | $\tanh x$ | $1 - y^2$ |
| $1 / x$ | $-y^2$ | The sigmoid, $\sigma(x) = 1 / (1 + e^{-x})$ | $y (1 - y)$ |
| $e^x$ | $y$ | The softplus, $\log(1 + e^x)$ | $\sigma(x)$ |

## How we check a rule

We draw a random $dy$, and invent the loss $L = \sum y \odot dy$, summed over all
entries. Its gradient with respect to $y$ is exactly that $dy$. Then we move each input
entry a little way up and down, and measure the derivative of $L$. The rule must give the
same numbers, in the same shape. `check` prints the largest relative error.
"""

# %%
import numpy as np

from minivhred.course.notebook import set_up, show, show_table
from minivhred.plots import BLUE, GREEN, GREY, ORANGE, new_figure

set_up()
SEED = 0
rng = np.random.default_rng(SEED)
norm = np.linalg.norm


def random(*shape):
    return rng.normal(size=shape)


def measure(forward, inputs, x, dy, step=1e-5):
    """The gradient of x, which is one of the inputs, by central differences."""
    dx = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        original = x[index]
        for sign in (1, -1):
            x[index] = original + sign * step
            dx[index] += sign * (forward(*inputs) * dy).sum() / (2 * step)
        x[index] = original
    return dx


def check(name, forward, backward, *inputs):
    """`backward(dy, y, *inputs)` returns a list, with a gradient for each input."""
    y = forward(*inputs)
    dy = random(*y.shape)
    errors = []
    for x, dx in zip(inputs, backward(dy, y, *inputs), strict=True):
        measured = measure(forward, inputs, x, dy)
        assert dx.shape == x.shape
        errors.append(norm(dx - measured) / (norm(dx) + norm(measured)))
    print(f"{name:22} {max(errors):.0e}")
    assert max(errors) < 1e-6


# %% [markdown]
r"""
## 1. The chain rule over many paths

Let one number $x$ be used to compute $y_1, y_2, \dots$, and let it reach the loss only
through them. Move $x$ by a small step $\delta$.

$$
\begin{aligned}
\text{change in } y_k &\approx \frac{\partial y_k}{\partial x} \delta
&& \text{the meaning of a derivative} \\
\text{change in } L &\approx \sum_k dy_k \cdot (\text{change in } y_k)
&& \text{small changes add} \\
dx &= \sum_k dy_k \frac{\partial y_k}{\partial x}
&& \text{divide by } \delta \text{, and let it go to } 0
\end{aligned}
$$

This **sum over paths** is the only calculus here. Every other rule comes from it in
three steps: write the forward pass for one entry, sum over the outputs that an input
entry reaches, and recognize the sum as an array operation.

It also tells us what to do when an array is used in several places. Treat each use as
if it had its own copy, and add the gradients. In $y = x + \tanh x$, the first use gives
$dy$ and the second gives $dy \odot (1 - \tanh^2 x)$.
"""

# %%
check(
    "x + tanh(x)",
    lambda x: x + np.tanh(x),
    lambda dy, y, x: [dy + dy * (1 - np.tanh(x) ** 2)],
    random(3, 4),
)

# %% [markdown]
r"""
## 2. Entrywise functions

If $y_{ij} = f(x_{ij})$, then $x_{ij}$ reaches only $y_{ij}$. The sum has one term,
$dx_{ij} = dy_{ij} \, f'(x_{ij})$. For the whole array, $dx = dy \odot f'(x)$.

The derivatives of powers, $e^x$ and $\log x$ are those of school calculus. Here are the
other three. First the sigmoid, $y = (1 + e^{-x})^{-1}$:

$$
\begin{aligned}
f'(x) &= -(1 + e^{-x})^{-2} \cdot (-e^{-x}) && \text{chain rule} \\
&= \frac{1}{1 + e^{-x}} \cdot \frac{e^{-x}}{1 + e^{-x}} && \text{split the fraction} \\
&= y (1 - y) && \text{the two factors add up to 1}
\end{aligned}
$$

Next $y = \tanh x = (e^x - e^{-x}) / (e^x + e^{-x})$. The numerator and the denominator
are each other's derivatives, so

$$
\begin{aligned}
f'(x) &= \frac{(e^x + e^{-x})^2 - (e^x - e^{-x})^2}{(e^x + e^{-x})^2}
&& \text{quotient rule} \\
&= 1 - y^2 && \text{divide each term}
\end{aligned}
$$

Last the softplus, $y = \log(1 + e^x)$, which turns any number into a positive one:

$$
\begin{aligned}
f'(x) &= \frac{e^x}{1 + e^x} && \text{chain rule} \\
&= \frac{1}{e^{-x} + 1} = \sigma(x) && \text{divide top and bottom by } e^x
\end{aligned}
$$
"""


# %%
def sigmoid(x):
    return 1 / (1 + np.exp(-x))


functions = {  # each with its derivative, from x and y
    "square": (np.square, lambda x, y: 2 * x),
    "square root": (np.sqrt, lambda x, y: 1 / (2 * y)),
    "1 / x": (np.reciprocal, lambda x, y: -(y**2)),
    "exp": (np.exp, lambda x, y: y),
    "log": (np.log, lambda x, y: 1 / x),
    "tanh": (np.tanh, lambda x, y: 1 - y**2),
    "sigmoid": (sigmoid, lambda x, y: y * (1 - y)),
    "softplus": (lambda x: np.log(1 + np.exp(x)), lambda x, y: sigmoid(x)),
}
positive = rng.uniform(0.5, 2, (3, 4))
for name, (f, derivative) in functions.items():
    x = positive if name in ("square root", "1 / x", "log") else random(3, 4)
    check(name, f, lambda dy, y, x, derivative=derivative: [dy * derivative(x, y)], x)

# %% tags=["hide-input"]
x = np.linspace(-4, 4, 201)
figure = new_figure(3, size=(2.75, 2.7))
for panel, name in zip(figure.axes, ["tanh", "sigmoid", "softplus"]):
    f, derivative = functions[name]
    panel.axhline(0, color=GREY, linewidth=0.5)
    panel.plot(x, f(x), color=BLUE, label="the function")
    panel.plot(x, derivative(x, f(x)), "--", color=ORANGE, label="its derivative")
    panel.set(title=name, xlabel="$x$")
    assert derivative(x, f(x)).min() > 0 and derivative(x, f(x)).max() <= 1
figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(
    figure,
    "Tanh, sigmoid and softplus, each with its derivative, which is between 0 and 1.",
)

# %% [markdown]
r"""
All three derivatives lie between 0 and 1. These functions can weaken a gradient, but
never strengthen it. Where a curve is flat, almost nothing gets through.

## 3. Two arrays, entry by entry

Again each input entry has one path. We only need the derivative in each input, while the
other is held still.

| One entry | Derivative in $a$ | Derivative in $b$ |
|---|---|---|
| $y = a + b$ | 1 | 1 |
| $y = ab$ | $b$ | $a$ |
| $y = a / b$ | $1 / b$ | $-a / b^2 = -y / b$ |

Multiply each by $dy$. So an addition hands its gradient to both inputs unchanged, and a
product gives each input the gradient times *the other* input. If one factor is a
constant, such as a dropout mask or drawn noise, we simply do not compute its gradient.
"""

# %%
a, b = random(3, 4), positive
check("a + b", np.add, lambda dy, y, a, b: [dy, dy], a, b)
check("a * b", np.multiply, lambda dy, y, a, b: [dy * b, dy * a], a, b)
check("a / b", np.divide, lambda dy, y, a, b: [dy / b, -dy * y / b], a, b)

# %% [markdown]
r"""
## 4. Matrix products

Let $x$ have the shape $(N, D)$, and $W$ the shape $(D, H)$. One entry of $y = xW$ is

$$
y_{ik} = \sum_j x_{ij} W_{jk}.
$$

The entry $x_{ij}$ reaches every $y_{ik}$ in row $i$, with derivative $W_{jk}$. The entry
$W_{jk}$ reaches every $y_{ik}$ in column $k$, with derivative $x_{ij}$. Sum over those
paths. Then transpose one factor, to bring the summed index into the middle.

$$
\begin{aligned}
dx_{ij} &= \sum_k dy_{ik} \, W_{jk} = \sum_k dy_{ik} \, (W^\top)_{kj}
&& \text{so } dx = dy \, W^\top \\
dW_{jk} &= \sum_i dy_{ik} \, x_{ij} = \sum_i (x^\top)_{ji} dy_{ik}
&& \text{so } dW = x^\top dy
\end{aligned}
$$

To remember this, start from $xW$. Put $dy$ in the place of the factor whose gradient
you want, and transpose the other factor.

Sometimes the matrix is stored the other way round, with the shape $(H, D)$, and
$y = xW^\top$. Then $y_{ik} = \sum_j x_{ij} W_{kj}$, and the same steps give

$$
\begin{aligned}
dx_{ij} &= \sum_k dy_{ik} \, W_{kj} && \text{so } dx = dy \, W \\
dW_{kj} &= \sum_i dy_{ik} \, x_{ij} = \sum_i (dy^\top)_{ki} x_{ij}
&& \text{so } dW = dy^\top x
\end{aligned}
$$

Note that $dW$ is a sum over the rows. So if one $W$ multiplies several arrays, as it
does at the steps of an RNN (chapter 4), you may stack their rows and use one product.
It gives the same sum.
"""

# %%
x = random(3, 4)
check("x W", np.matmul, lambda dy, y, x, W: [dy @ W.T, x.T @ dy], x, random(4, 5))
check(
    "x W.T",
    lambda x, W: x @ W.T,
    lambda dy, y, x, W: [dy @ W, dy.T @ x],
    x,
    random(5, 4),
)

xs, dys = random(6, 3, 4), random(6, 3, 5)  # six uses of one W
one_by_one = sum(x.T @ dy for x, dy in zip(xs, dys))
assert np.allclose(one_by_one, np.vstack(xs).T @ np.vstack(dys))

# %% [markdown]
r"""
## 5. Bias and broadcasting

When we add a bias of shape $(H,)$ to an array of shape $(N, H)$, NumPy acts as if the
bias were copied into every row. This is **broadcasting** (ブロードキャスト). Since
$y_{ik} = a_{ik} + b_k$, the entry $b_k$ has $N$ paths, each with derivative 1:

$$
db_k = \sum_i dy_{ik}.
$$

The same holds for any operation that broadcasts. First apply its rule as if the copies
were real. Then sum along each axis that was copied. For example, let a column $c$ of
shape $(N, 1)$ scale the rows of $a$, so that $y_{ik} = c_i a_{ik}$. Rule 3 gives
$dy \odot a$ for the copies, and so $dc_i = \sum_k dy_{ik} \, a_{ik}$.

Broadcasting cannot be seen in the code, so this sum is easy to forget. If a gradient's
shape differs from its array's shape, look here first.
"""

# %%
a = random(3, 4)
check("a + bias", np.add, lambda dy, y, a, b: [dy, dy.sum(axis=0)], a, random(4))
check(
    "column * a",
    np.multiply,
    lambda dy, y, c, a: [(dy * a).sum(axis=1, keepdims=True), dy * c],
    random(3, 1),
    a,
)

# %% [markdown]
r"""
## 6. Sums

Let $y_i = \sum_k x_{ik}$. The entry $x_{ik}$ reaches only $y_i$, with derivative 1. So
$dx_{ik} = dy_i$, for every $k$: the gradient is copied along the summed axis.

Compare this with rule 5. *The backward of a copy is a sum, and the backward of a sum is
a copy.*

The loss itself is usually a sum of $N$ terms, divided by $N$. We start from $dL = 1$,
so each term gets the gradient $1 / N$. That is where a backward pass begins.
"""

# %%
check(
    "sum of each row",
    lambda x: x.sum(axis=1),
    lambda dy, y, x: [np.broadcast_to(dy[:, None], x.shape)],
    random(3, 4),
)
check(
    "the loss, sum / N",
    lambda nll: nll.sum(keepdims=True) / len(nll),
    lambda dL, L, nll: [np.full(len(nll), dL[0] / len(nll))],
    random(5),
)

# %% [markdown]
r"""
## 7. Indexing

`y = x[ids]` copies rows. If $w_i$ is the $i$th id, then $y_{ij} = x_{w_i, j}$. Row $v$
of $x$ has one path, with derivative 1, for each place where it was chosen:

$$
dx_{vj} = \sum_{i \text{ with } w_i = v} dy_{ij}.
$$

A row that was never chosen gets zero. This rule covers looking up an embedding, picking
each sequence's last state, and copying one vector to every token of a turn.

Start with `dx` full of zeros. If no id repeats, `dx[ids] = dy` is enough. If one may
repeat, use `np.add.at`. The natural `dx[ids] += dy` keeps only one of the repeats, and
gives no warning.
"""

# %%
ids = np.array([2, 0, 2, 3, 2])


def add_into_rows(dy, y, x):
    dx = np.zeros_like(x)
    np.add.at(dx, ids, dy)
    return [dx]


check("x[ids]", lambda x: x[ids], add_into_rows, random(4, 3))

# %% tags=["hide-cell"]
x, dy, wrong = random(4, 3), np.ones((5, 3)), np.zeros((4, 3))
wrong[ids] += dy
assert wrong[2, 0] == 1 and add_into_rows(dy, x[ids], x)[0][2, 0] == 3

# %% [markdown]
r"""
## 8. Joining, splitting and reshaping

These operations only move entries. Each input entry becomes exactly one output entry,
with derivative 1. So its gradient is the entry of $dy$ at the place where it went, and
the backward pass moves everything back.

Let $a$ have $D$ columns, and let $y = [a; b]$. Then $y_{ij} = a_{ij}$ and
$y_{i, D + j} = b_{ij}$, so $da_{ij} = dy_{ij}$ and $db_{ij} = dy_{i, D + j}$. The
backward of a join is a split. In the same way, the backward of a split is a join. A
part that was not used gets a gradient of zeros.

The second check below splits an array in two and multiplies the halves, as a gate does
in chapter 5.
"""

# %%
check(
    "join",
    lambda a, b: np.hstack([a, b]),
    lambda dy, y, a, b: np.hsplit(dy, [a.shape[1]]),
    random(3, 2),
    random(3, 4),
)
check(
    "split, then multiply",
    lambda x: x[:, :2] * x[:, 2:],
    lambda dy, y, x: [np.hstack([dy * x[:, 2:], dy * x[:, :2]])],
    random(3, 4),
)
x = random(3, 4)
check("reshape", lambda x: x.reshape(2, 6), lambda dy, y, x: [dy.reshape(x.shape)], x)
check("transpose", np.transpose, lambda dy, y, x: [dy.T], x)

# %% [markdown]
r"""
## 9. Batched products

Attention (chapter 8) needs a separate matrix product for each of $S$ sequences. If `a`
has the shape $(S, N, D)$ and `b` has the shape $(S, D, H)$, then `a @ b` computes

$$
y_{sik} = \sum_j a_{sij} b_{sjk}.
$$

No path leads from one $s$ to another. So rule 4 holds for each $s$ alone:

$$
\begin{aligned}
da_s &= dy_s \, b_s^\top \\
db_s &= a_s^\top dy_s
\end{aligned}
$$

The transpose must swap only the last two axes. Write `swapaxes(1, 2)`, because `.T`
reverses all three.

If all the sequences share one matrix $W$, it has been broadcast. By rule 5 we then sum
over $s$: $dW = \sum_s a_s^\top dy_s$.
"""

# %%
a = random(2, 3, 4)
check(
    "a matrix for each s",
    np.matmul,
    lambda dy, y, a, b: [dy @ b.swapaxes(1, 2), a.swapaxes(1, 2) @ dy],
    a,
    random(2, 4, 5),
)
check(
    "one shared matrix",
    np.matmul,
    lambda dy, y, a, W: [dy @ W.T, (a.swapaxes(1, 2) @ dy).sum(axis=0)],
    a,
    random(4, 5),
)

# %% [markdown]
r"""
## 10. Softmax

Chapter 2 derived softmax's backward pass from its table of derivatives, the Jacobian.
We can also get it from the rules above, with no new calculus. For one row $a$, the
forward pass has three steps:

$$
\begin{aligned}
u_k &= \exp(a_k) \\
s &= \sum_k u_k \\
p_k &= u_k / s
\end{aligned}
$$

Go through them backward. The sum $s$ is broadcast, and $u$ is used twice. The numbers
in brackets are the rules.

$$
\begin{aligned}
ds &= -\sum_k dp_k \, p_k / s && \text{quotient (3), broadcast (5)} \\
du_j &= dp_j / s + ds && \text{quotient (3), sum (6), two uses (1)} \\
da_j &= du_j \, u_j && \text{the derivative of exp (2)} \\
&= \left( dp_j - \sum_k dp_k \, p_k \right) \frac{u_j}{s} && \text{put in } du_j \text{ and } ds \\
&= p_j \left( dp_j - \sum_k p_k \, dp_k \right) && u_j / s = p_j
\end{aligned}
$$

With cross-entropy, the output is $y = -\log p_w = \log s - a_w$, where $w$ is the
target. Write $\mathrm{onehot}(w)$ for the row with 1 in place $w$, and 0 elsewhere.

$$
\begin{aligned}
ds &= dy / s && \text{the derivative of log (2)} \\
du_j &= ds && \text{sum (6)} \\
da &= du \odot u - dy \cdot \mathrm{onehot}(w) && \text{exp (2), indexing (7), two uses (1)} \\
&= dy \cdot (p - \mathrm{onehot}(w)) && u / s = p
\end{aligned}
$$
"""


# %%
def softmax(a):
    u = np.exp(a - a.max(axis=1, keepdims=True))  # the same ratios, with no overflow
    return u / u.sum(axis=1, keepdims=True)


a, targets = random(3, 4), np.array([1, 3, 1])
check(
    "softmax",
    softmax,
    lambda dp, p, a: [p * (dp - (p * dp).sum(axis=1, keepdims=True))],
    a,
)
check(
    "with cross-entropy",
    lambda a: -np.log(softmax(a)[np.arange(3), targets]),
    lambda dy, y, a: [dy[:, None] * (softmax(a) - np.eye(4)[targets])],
    a,
)

# %% [markdown]
r"""
## 11. Norms of repeated products

A recurrent network multiplies by the same square matrix at every step. Take the
simplest case, $h_t = h_{t-1} W$, for $T$ steps. By rule 4, each backward step is
$dh_{t-1} = dh_t \, W^\top$. So

$$
dh_0 = dh_T \underbrace{W^\top W^\top \cdots W^\top}_{T \text{ times}}.
$$

How large is the result? The **norm** $\lVert x \rVert$ of a row is its length,
$\sqrt{\sum_j x_j^2}$, which is also $\sqrt{x x^\top}$.

### Matrices that keep lengths

A square matrix $A$ is **orthogonal** (直交行列) if $A A^\top = I$, the identity matrix.
Then $A^\top$ is its inverse, and is orthogonal too. Such a matrix only turns or
reflects a row:

$$
\begin{aligned}
\lVert xA \rVert^2 &= (xA)(xA)^\top && \text{the definition of the norm} \\
&= x A A^\top x^\top && \text{a transpose reverses a product} \\
&= x x^\top = \lVert x \rVert^2 && A A^\top = I
\end{aligned}
$$

So with an orthogonal $W$, the gradient keeps its length for any number of steps. That
is why the library starts its recurrent weights orthogonal.

### All other matrices

We borrow one fact from linear algebra, the *singular value decomposition*. Every square
matrix is a product $W = A_1 M A_2$, where $A_1$ and $A_2$ are orthogonal and $M$ is
diagonal. The numbers on that diagonal, $s_j \ge 0$, are the **singular values** (特異値).
So any matrix turns a row, stretches entry $j$ by $s_j$, and turns it again. Write
$u = x A_1$ for the turned row, and $s_{\max}$ for the largest singular value.

$$
\begin{aligned}
\lVert xW \rVert^2 &= \lVert u M \rVert^2 && A_2 \text{ keeps lengths} \\
&= \sum_j s_j^2 u_j^2 && M \text{ is diagonal} \\
&\le s_{\max}^2 \sum_j u_j^2 && \text{each } s_j \le s_{\max} \\
&= s_{\max}^2 \lVert x \rVert^2 && A_1 \text{ keeps lengths}
\end{aligned}
$$

The same steps with the smallest singular value, $s_{\min}$, give a limit from below.
And $W^\top = A_2^\top M A_1^\top$ has the same singular values as $W$. Use both limits
once for each step:

$$
(s_{\min})^T \lVert dh_T \rVert \le \lVert dh_0 \rVert
\le (s_{\max})^T \lVert dh_T \rVert.
$$

The raised $T$ here is a power, and not a transpose. If $s_{\max} \lt 1$, the gradient
must *vanish* as $T$ grows: it goes to zero. If $s_{\min} \gt 1$, it must *explode*: it
grows without limit. Between those cases the limits do not decide. In particular,
$s_{\max} \gt 1$ *allows* an explosion but does not force one, because the direction
that is stretched at one step may be turned to a place where it shrinks at the next.
"""

# %%
H, T = 16, 30
W = random(H, H) / np.sqrt(H)
check(
    "three steps",
    lambda h: h @ W @ W @ W,
    lambda dy, y, h: [dy @ np.linalg.matrix_power(W.T, 3)],
    random(1, H),
)

# %% [markdown]
r"""
Now we send a gradient back through 30 steps, and check both limits at every step. We
try an orthogonal matrix $A$, two multiples of it, and a matrix of random numbers.
"""

# %% tags=["hide-input"]
A = np.linalg.qr(random(H, H))[0]  # a random orthogonal matrix
matrices = {"1.2 A": 1.2 * A, "A": A, "0.8 A": 0.8 * A, "random": 0.7 * W}
dh = random(H)
lengths, rows = {}, []
for name, matrix in matrices.items():
    powers = [np.linalg.matrix_power(matrix.T, t) for t in range(T + 1)]
    lengths[name] = np.array([norm(dh @ power) for power in powers]) / norm(dh)
    s = np.linalg.svd(matrix, compute_uv=False)
    for t, length in enumerate(lengths[name]):
        assert s.min() ** t * (1 - 1e-9) <= length <= s.max() ** t * (1 + 1e-9)
    rows.append((name, s.min(), s.max(), f"{lengths[name][-1]:.1e}"))

show_table(["Matrix", "Smallest s", "Largest s", "Growth in 30 steps"], rows, digits=2)
assert np.allclose(lengths["A"], 1)
assert norm(matrices["random"], 2) > 1 and lengths["random"][-1] < 0.1

# %% tags=["hide-input"]
figure = new_figure(size=(6.6, 3.6))
panel = figure.axes[0]
looks = [(ORANGE, "--"), (BLUE, "-"), (GREEN, "-."), (GREY, ":")]
for (name, length), (colour, dash) in zip(lengths.items(), looks):
    panel.semilogy(length, dash, color=colour, label=name)
panel.set(xlabel="steps back", ylabel="length / length at the start")
figure.legend(loc="outside right center")
show(figure, "Only the orthogonal matrix keeps the gradient's length over 30 steps.")

# %% [markdown]
r"""
The random matrix has a singular value above 1, and yet its gradient vanishes.

A real RNN also has a tanh at each step. By rule 2, it multiplies each entry of the
gradient by a derivative between 0 and 1, which can only shorten the gradient. So the
upper limit still holds, but the lower one does not. Chapters [4](04_recurrence.ipynb)
and [5](05_gates.ipynb) show what follows from this, and what to do about it.
"""
