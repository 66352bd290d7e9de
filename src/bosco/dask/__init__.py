"""Forests on a Dask cluster: for too many trees to wait for, or too many rows to hold."""

try:
    import distributed
except ImportError as error:
    raise ImportError('bosco.dask needs Dask: pip install "dask[array,dataframe,distributed]"') from error

from bosco.dask.cluster import connect
from bosco.dask.fitting import fit
from bosco.dask.predicting import predict, predict_proba

__all__ = ["connect", "fit", "predict", "predict_proba"]
