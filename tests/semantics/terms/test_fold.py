"""Folds against the loops that they stand for."""

import time

import pytest

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import FALSE, Model, Table, clock
from foldproof.semantics.terms.fold import fold

N, K, J, S, R, X = (t.symbol(name, 32) for name in "nijsrx")
FLAG = t.symbol("flag", 1)
DATA = [5, 0, 7, 7, 1, 9]


def a(index):
    return t.symbol("a", 32, (index,))


def value(term, n):
    return Model(
        {"a": Table({(i,): x for i, x in enumerate(DATA)}), "n": Table(default=n), "x": Table(default=3)}
    ).value(term)


@pytest.mark.parametrize("n", range(len(DATA) + 1))
def test_a_fold_computes_what_its_loop_does(n):
    (inner,) = fold(K, J, [R], [S], [R * X + a(J)])
    (nested,) = fold(N, K, [S], [X], [inner ^ a(K)])
    greatest, place = fold(N, K, [S, R], [X, X], [t.umax(S, a(K)), t.ite(t.ult(S, a(K)), K, R)])
    (last,) = fold(N, K, [S], [X], [a(K)])
    (some,) = fold(N, K, [FLAG], [FALSE], [t.ite(t.eq(a(K), 7), t.TRUE, FLAG | t.eq(N, 1))])
    state = 3
    for i in range(n):
        for j in range(i):
            state = (state * 3 + DATA[j]) % 2**32
        state ^= DATA[i]
    assert value(nested, n) == state
    assert value(greatest, n) == max([3, *DATA[:n]])
    assert value(place, n) == (DATA.index(max(DATA[:n])) if n else 3)
    assert value(last, n) == [3, *DATA][n]
    assert value(some, n) == (7 in DATA[:n] or n == 1)


def test_the_names_of_the_variables_do_not_matter():
    assert fold(N, K, [S], [X], [S + a(K)]) == fold(N, J, [R], [X], [a(J) + R])


def test_a_fold_put_inside_another_keeps_its_own_variables():
    (total,) = fold(N, K, [S], [X], [S + a(K)])
    (outer,) = fold(N, K, [S], [X], [S * R + K])
    assert value(t.substitute([outer], {R: total})[0], 2) == (3 * 8 + 0) * 8 + 1


def test_a_long_fold_stops_at_the_deadline():
    (total,) = fold(N, K, [S], [X], [S * S + K])
    with clock.until(time.monotonic()), pytest.raises(OutOfBudget):
        value(total, 1 << 25)
    with pytest.raises(OutOfBudget, match="too long"):
        value(total, 1 << 31)
