"""Invented files in the forms that people save them."""

import csv
import html
import io
import tarfile
import zipfile

import xlsxwriter


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(hidden=(), **sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
            if name in hidden:
                sheet.hide()
    return data.getvalue()


def as_html(rows):
    lines = ("".join(f"<td><span>{html.escape(cell)}</span></td>" for cell in row) for row in rows)
    return f"<html><body><p>Export</p><table><tr>{'<tr>'.join(lines)}</table></body></html>".encode()


def as_ods(rows, row_attributes=""):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    lines = ("".join(map(cell, map(html.escape, row))) for row in rows)
    table = "".join(f"<table:table-row {row_attributes}>{line}</table:table-row>" for line in lines)
    content = f'<office:spreadsheet><table:table table:name="List">{table}</table:table></office:spreadsheet>'
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def as_tar(members, mode="w:gz"):
    """A member whose content is text is a link to that path."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return data.getvalue()
