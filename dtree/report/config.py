"""The study's `report` key."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from dtree.language import Language

FigureFormat = Literal["svg", "png", "pdf"]


class ReportSettings(BaseModel):
    """The language, and what to write besides Markdown, HTML and SVG, which are always written."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    language: Annotated[
        Language, Field(description="Of the pages, figures and summary. zh is Simplified Chinese.")
    ] = "en"
    formats: Annotated[
        tuple[Literal["md", "html", "docx"], ...],
        Field(description="docx writes the study and each dataset as a Word file."),
    ] = ()
    figures: Annotated[
        tuple[FigureFormat, ...],
        Field(description="png (300 dpi) and pdf draw each tree and chart for a paper."),
    ] = ()

    @property
    def paper_figures(self) -> list[FigureFormat]:
        return sorted(set(self.figures) - {"svg"})

    @property
    def word(self) -> bool:
        return "docx" in self.formats
