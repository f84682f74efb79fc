"""Incomplete gamma and beta functions, and the distributions that are made of them."""

from grilly.array.special._calling import binary, ternary

gammainc = binary("gammainc", "`gammainc(a, x)`: the regularised lower incomplete gamma function.")
gammaincc = binary("gammaincc", "`1 - gammainc(a, x)`, accurate in the tail.")
gammaincinv = binary(
    "gammaincinv", "`gammaincinv(a, p)`: the `x` at which `gammainc(a, x)` is `p`."
)
gammainccinv = binary(
    "gammainccinv", "`gammainccinv(a, q)`: the `x` at which `gammaincc(a, x)` is `q`."
)
betainc = ternary("betainc", "`betainc(a, b, x)`: the regularised incomplete beta function.")
betaincc = ternary("betaincc", "`1 - betainc(a, b, x)`, accurate in the tail.")
betaincinv = ternary("betaincinv", "`betaincinv(a, b, p)`: the `x` at which `betainc` is `p`.")
chdtr = binary("chdtr", "`chdtr(df, x)`: the chi-squared distribution function.")
chdtrc = binary("chdtrc", "`1 - chdtr(df, x)`, accurate in the tail.")
chdtri = binary("chdtri", "`chdtri(df, q)`: the `x` at which `chdtrc(df, x)` is `q`.")
stdtr = binary("stdtr", "`stdtr(df, t)`: Student's t distribution function.")
stdtrit = binary("stdtrit", "`stdtrit(df, p)`: the `t` at which `stdtr(df, t)` is `p`.")
fdtr = ternary("fdtr", "`fdtr(dfn, dfd, x)`: the F distribution function.")
fdtrc = ternary("fdtrc", "`1 - fdtr(dfn, dfd, x)`, accurate in the tail.")
fdtri = ternary("fdtri", "`fdtri(dfn, dfd, p)`: the `x` at which `fdtr` is `p`.")
gdtr = ternary("gdtr", "`gdtr(rate, shape, x)`: the gamma distribution function.")
gdtrc = ternary("gdtrc", "`1 - gdtr(rate, shape, x)`, accurate in the tail.")
pdtr = binary("pdtr", "`pdtr(k, mean)`: the Poisson probability of at most `k`.")
pdtrc = binary("pdtrc", "`pdtrc(k, mean)`: the Poisson probability of more than `k`.")
