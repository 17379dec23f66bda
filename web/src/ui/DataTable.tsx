import { VisuallyHidden } from "@mantine/core";
import type { MouseEvent, ReactNode } from "react";
import classes from "./DataTable.module.css";

export interface Column<Row> {
  /** It is unique in its table. */
  header: string;
  /** Only screen readers get the header, as for a column of buttons. */
  hideHeader?: boolean;
  cell: (row: Row) => ReactNode;
  /** In pixels. The columns that have none share the rest. */
  width?: number;
  align?: "right";
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row, index: number) => string;
  /** For the mouse. The keyboard needs a link or button in the row that does the same. */
  onRowClick?: (row: Row) => void;
  selected?: (row: Row) => boolean;
  /** Shown in place of a table without rows. */
  empty?: ReactNode;
}

function isOnRowItself(event: MouseEvent) {
  const target = event.target as Element;
  return (
    event.currentTarget.contains(target) && !target.closest("a, button, input, label") && !getSelection()?.toString()
  );
}

export function DataTable<Row>({ label, columns, rows, rowKey, onRowClick, selected, empty }: Props<Row>) {
  if (rows.length === 0 && empty) return empty;
  return (
    <div className={classes.scroller}>
      <table aria-label={label} className={classes.table}>
        <thead>
          <tr>
            {columns.map(({ header, hideHeader, width, align }) => (
              <th key={header} scope="col" style={{ width }} data-align={align}>
                {hideHeader ? <VisuallyHidden>{header}</VisuallyHidden> : header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={rowKey(row, index)}
              data-clickable={onRowClick && true}
              data-selected={selected?.(row) || undefined}
              onClick={onRowClick && ((event) => isOnRowItself(event) && onRowClick(row))}
            >
              {columns.map(({ header, cell, align }) => (
                <td key={header} data-align={align}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
