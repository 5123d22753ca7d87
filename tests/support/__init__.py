"""Builders and checks that tests of several families share."""
