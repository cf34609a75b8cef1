"""Pools of pods, in one namespace of a Kubernetes cluster."""
