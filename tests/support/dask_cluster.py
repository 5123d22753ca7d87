"""A real Dask cluster that only this machine can reach."""

from contextlib import contextmanager


@contextmanager
def loopback_client(n_workers):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # A free port for the health pages, which the scheduler serves even without a dashboard.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
