"""Models as users would define them."""

import math

import numpy as np
from scipy import special, stats

import steinbound as sb


class Logistic(sb.mle.Model):
    monotone = True

    def law(self, theta):
        return stats.logistic(theta)

    def score(self, x, theta):
        return np.tanh((x - theta) / 2)

    def curvature(self, x, theta):
        return -0.5 / np.cosh((x - theta) / 2) ** 2

    def envelope(self, x, theta, epsilon):
        return 1 / (3 * math.sqrt(3))


class Rate(sb.mle.Model):
    space = (0, math.inf)

    def law(self, theta):
        return stats.expon(scale=1 / theta)

    def score(self, x, theta):
        return 1 / theta - x

    def curvature(self, x, theta):
        return -(theta**-2)

    def envelope(self, x, theta, epsilon):
        return 2 / (theta - epsilon) ** 3


class Coin(sb.mle.Model):
    space = (0, 1)

    def law(self, theta):
        return stats.bernoulli(theta)

    def score(self, x, theta):
        return x / theta - (1 - x) / (1 - theta)

    def curvature(self, x, theta):
        return -x / theta**2 - (1 - x) / (1 - theta) ** 2

    def envelope(self, x, theta, epsilon):
        return 2 * x / (theta - epsilon) ** 3 + 2 * (1 - x) / (1 - theta - epsilon) ** 3


class GammaShape(sb.mle.Model):
    space = (0, math.inf)

    def law(self, theta):
        return stats.gamma(theta)

    def score(self, x, theta):
        return np.log(x) - special.digamma(theta)


class WeibullShape(sb.mle.Model):
    space = (0, math.inf)

    def law(self, theta):
        return stats.weibull_min(theta)

    def score(self, x, theta):
        return 1 / theta + np.log(x) * (1 - x**theta)


class Gumbel(sb.mle.Model):
    def law(self, theta):
        return stats.gumbel_r(theta)

    def score(self, x, theta):
        return 1 - np.exp(theta - x)


class Geometric(sb.mle.Model):
    space = (0, 1)

    def law(self, theta):
        return stats.geom(theta)

    def score(self, x, theta):
        return 1 / theta - (x - 1) / (1 - theta)


class Cauchy(sb.mle.Model):
    def law(self, theta):
        return stats.cauchy(theta)

    def score(self, x, theta):
        return 2 * (x - theta) / (1 + (x - theta) ** 2)
