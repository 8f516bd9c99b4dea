import java.sql.*;
import java.util.stream.IntStream;

public class Stock {
    static Connection connect() throws SQLException {
        return DriverManager.getConnection("jdbc:derby:stock;create=true");
    }

    static void insert(int shelf) {
        try (Connection connection = connect(); var insert = connection.prepareStatement("insert into part values (?, ?, ?, ?)")) {
            connection.setAutoCommit(false);
            for (int n = 0; n < 4000; n++) {
                insert.setInt(1, shelf * 4000 + n);
                insert.setInt(2, shelf);
                insert.setString(3, Integer.toString(n * 7919 % 1000, 36));
                insert.setBigDecimal(4, java.math.BigDecimal.valueOf(n * 31 % 9973, 2));
                insert.executeUpdate();
            }
            connection.commit();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        try (Connection connection = connect(); Statement statement = connection.createStatement()) {
            if (args[0].equals("fill")) {
                statement.execute("create table part (id int primary key, shelf int, name varchar(9), price decimal(9, 2))");
                statement.execute("create index by_name on part (name)");
                IntStream.range(0, 4).parallel().forEach(Stock::insert);
                return;
            }
            for (int limit = 1; limit <= 60; limit++) {
                ResultSet rows = statement.executeQuery("select count(*), sum(a.price * b.price) from part a join part b"
                        + " on a.name = b.name where a.price < " + limit + " and a.shelf = 0 and b.shelf = " + limit % 4);
                rows.next();
                System.out.println(rows.getInt(1) + " " + rows.getBigDecimal(2));
            }
        }
    }
}
