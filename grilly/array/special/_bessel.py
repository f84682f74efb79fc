"""Bessel functions of orders zero and one, and exponential integrals."""

from grilly.array.special._calling import unary

j0 = unary("j0", "The Bessel function of the first kind, of order 0.")
j1 = unary("j1", "The Bessel function of the first kind, of order 1.")
y0 = unary("y0", "The Bessel function of the second kind, of order 0.")
y1 = unary("y1", "The Bessel function of the second kind, of order 1.")
i0 = unary("i0", "The modified Bessel function of the first kind, of order 0.")
i1 = unary("i1", "The modified Bessel function of the first kind, of order 1.")
k0 = unary("k0", "The modified Bessel function of the second kind, of order 0.")
k1 = unary("k1", "The modified Bessel function of the second kind, of order 1.")
i0e = unary("i0e", "`exp(-abs(x)) * i0(x)`.")
i1e = unary("i1e", "`exp(-abs(x)) * i1(x)`.")
k0e = unary("k0e", "`exp(x) * k0(x)`.")
k1e = unary("k1e", "`exp(x) * k1(x)`.")
exp1 = unary("exp1", "The exponential integral E1.")
expi = unary("expi", "The exponential integral Ei.")
