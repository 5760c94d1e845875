"""What a camera has seen of real fingertips. A calibration keeps it for the tracker."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Fingertips(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    width: float = Field(gt=0, le=1)  # in widths of the image
    sign: Literal[1, -1]  # 1 if they are brighter than the table
    contrast: float = Field(gt=0, le=255)  # grey levels
