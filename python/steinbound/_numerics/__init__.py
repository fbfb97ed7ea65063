"""Scalar numerics that several areas share."""
