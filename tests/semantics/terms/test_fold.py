"""Folds against the loops that they stand for."""

import time

import pytest

from foldproof.semantics import terms as t
from foldproof.semantics.errors import OutOfBudget
from foldproof.semantics.terms import FALSE, Model, Table, clock
from foldproof.semantics.terms.fold import fold

N, I, J, S, R, X = (t.symbol(name, 32) for name in "nijsrx")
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
    (inner,) = fold(I, J, [R], [S], [R * X + a(J)])
    (nested,) = fold(N, I, [S], [X], [inner ^ a(I)])
    greatest, place = fold(N, I, [S, R], [X, X], [t.umax(S, a(I)), t.ite(t.ult(S, a(I)), I, R)])
    (last,) = fold(N, I, [S], [X], [a(I)])
    (some,) = fold(N, I, [FLAG], [FALSE], [t.ite(t.eq(a(I), 7), t.TRUE, FLAG | t.eq(N, 1))])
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
    assert fold(N, I, [S], [X], [S + a(I)]) == fold(N, J, [R], [X], [a(J) + R])


def test_a_fold_put_inside_another_keeps_its_own_variables():
    (total,) = fold(N, I, [S], [X], [S + a(I)])
    (outer,) = fold(N, I, [S], [X], [S * R + I])
    assert value(t.substitute([outer], {R: total})[0], 2) == (3 * 8 + 0) * 8 + 1


def test_a_long_fold_stops_at_the_deadline():
    (total,) = fold(N, I, [S], [X], [S * S + I])
    with clock.until(time.monotonic()), pytest.raises(OutOfBudget):
        value(total, 1 << 25)
    with pytest.raises(OutOfBudget, match="too long"):
        value(total, 1 << 31)
