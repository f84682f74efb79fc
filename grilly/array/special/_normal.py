"""The error function, and the normal and logistic distributions."""

from grilly.array.special._calling import unary

erf = unary("erf", "The error function.")
erfc = unary("erfc", "`1 - erf(x)`, accurate in the tail.")
erfcx = unary("erfcx", "`exp(x**2) * erfc(x)`.")
ndtr = unary("ndtr", "The standard normal distribution function.")
log_ndtr = unary("log_ndtr", "`log(ndtr(x))`, accurate in both tails.")
erfinv = unary("erfinv", "The inverse of `erf`.")
erfcinv = unary("erfcinv", "The inverse of `erfc`.")
ndtri = unary("ndtri", "The inverse of `ndtr`.")
expit = unary("expit", "The logistic function, `1 / (1 + exp(-x))`.")
log_expit = unary("log_expit", "`log(expit(x))`, accurate in both tails.")
logit = unary("logit", "`log(p / (1 - p))`, the inverse of `expit`.")
