package dev.serai.app.client;

import dev.serai.app.cli.CommandFailure;
import dev.serai.app.cli.Terminal;
import dev.serai.broker.internal.admin.AdminJson;
import java.io.PrintWriter;
import java.util.List;

/** Where a command prints: results go to stdout, and remarks to stderr. Control characters are escaped in both. */
public record CommandOutput(PrintWriter out, PrintWriter err) {

    public void line(String text) {
        out.append(Terminal.escape(text)).append('\n');
    }

    public void json(Object value) {
        line(AdminJson.write(value));
    }

    /** Aligns rows under their headings. The last column may be of any width. */
    public void table(List<String> headings, List<List<String>> rows) {
        int[] widths = headings.stream().mapToInt(String::length).toArray();
        for (List<String> row : rows) {
            for (int column = 0; column < widths.length; column++) {
                widths[column] = Math.max(
                        widths[column], Terminal.escape(row.get(column)).length());
            }
        }
        row(headings, widths);
        rows.forEach(row -> row(row, widths));
    }

    /** Says something on stderr, after the results so far. */
    public void remark(String text) {
        out.flush();
        err.println(Terminal.escape(text));
        err.flush();
    }

    /** Fails unless every result so far has been written. */
    public void flush() {
        if (out.checkError()) {
            throw new CommandFailure("Cannot write the output: its reader has gone, or its disk is full.");
        }
    }

    private void row(List<String> cells, int[] widths) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < widths.length; column++) {
            String cell = Terminal.escape(cells.get(column));
            line.append(cell).append(" ".repeat(widths[column] - cell.length() + 2));
        }
        line(line.toString().stripTrailing());
    }
}
