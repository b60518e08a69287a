import java.math.BigDecimal;
import java.sql.*;

/** Uses the database at an address, and prints what comes back. */
public class UseJdbc {
    static void print(String title, ResultSet rows, String... columns) throws SQLException {
        System.out.println(title);
        while (rows.next()) {
            for (String column : columns) System.out.print(" " + rows.getString(column));
            System.out.println();
        }
    }

    public static void main(String[] args) throws SQLException {
        try (Connection conn = DriverManager.getConnection("jdbc:postgresql://" + args[0] + "/cairn", "anyone", args[1])) {
            DatabaseMetaData meta = conn.getMetaData();
            print("schemas", meta.getSchemas(), "TABLE_SCHEM");
            print("tables", meta.getTables(null, "public", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
            for (String table : new String[] {"people", "orders"}) {
                print("columns of " + table, meta.getColumns(null, "public", table, "%"),
                    "COLUMN_NAME", "DATA_TYPE", "DECIMAL_DIGITS", "IS_NULLABLE", "IS_AUTOINCREMENT", "REMARKS");
            }
            print("primary key", meta.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME", "KEY_SEQ");
            print("foreign keys", meta.getImportedKeys(null, "public", "orders"), "FKCOLUMN_NAME", "PKTABLE_NAME", "PKCOLUMN_NAME", "DELETE_RULE");
            print("indexes", meta.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME", "COLUMN_NAME");

            conn.setAutoCommit(false);
            PreparedStatement insert = conn.prepareStatement("INSERT INTO orders (person_id, total, weight) VALUES (?, ?, ?)");
            for (int i = 0; i < 8; i++) {
                insert.setLong(1, 2);
                insert.setBigDecimal(2, new BigDecimal("0.25"));
                insert.setDouble(3, i);
                insert.addBatch();
            }
            insert.executeBatch();
            conn.commit();

            PreparedStatement query = conn.prepareStatement("SELECT email, tags, spent FROM people JOIN spending ON id = person_id WHERE joined < ? ORDER BY id");
            query.setTimestamp(1, Timestamp.valueOf("2999-01-01 00:00:00"));
            query.setFetchSize(1);
            print("rows", query.executeQuery(), "email", "tags", "spent");
        }
    }
}
