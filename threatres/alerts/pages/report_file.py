"""The supplier report as a file: one page of HTML that needs nothing else, or a sheet."""

from typing import Literal

from threatres.alerts.rules.report import SupplierReport
from threatres.alerts.wording.report import sheet_header, sheet_notes, sheet_rows
from threatres.web.downloads import Download, sheet
from threatres.web.rendering import templates

ReportFormat = Literal["html", "xlsx", "csv"]


def report_html(report: SupplierReport) -> str:
    return templates.get_template("supplier_report.html").render(report=report)


def report_download(report: SupplierReport, form: ReportFormat) -> Download:
    stem = f"supplier-report-{report.name.replace(' ', '-')}-{report.made_at.date()}"
    if form == "html":
        return Download(f"{stem}.html", "text/html; charset=utf-8", iter([report_html(report).encode()]))
    return sheet(stem, form, sheet_header(report), sheet_rows(report), sheet_notes(report))
