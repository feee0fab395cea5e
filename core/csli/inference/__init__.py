"""Composite Statistical Inference.

Section and equation numbers are those of Li, Carreira, Lebanon and Sminchisescu, "Composite
Statistical Learning and Inference for Semantic Segmentation", 2014.
"""
