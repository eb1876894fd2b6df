package dev.serai.routes.cost;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.serai.broker.BrokerException;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {

    private static final Workload MEGABYTE = Workload.of(1e6, 1_000, 1);

    @TempDir
    Path directory;

    @Test
    void in2017PubsubCost22TimesAsMuchAsAShard() {
        assertThat(Comparison.of(MEGABYTE, PriceSheet.bundled("2017")).text())
                .containsPattern("5,184 GB x \\$0.06 +\\$311.04")
                .containsPattern("Total +\\$310.44")
                .containsPattern("720 shard hours x \\$0.0195 +\\$14.04")
                .contains("Pub/Sub costs 22 times as much as Kinesis provisioned.")
                // $14.04 buys 234 GB, and 10 are free: 244 GB over two directions and 2,592,000 seconds.
                .contains("Pub/Sub is cheaper below 47.1 KB/s, and Kinesis provisioned above.")
                .contains("Left out: PUT units");
    }

    /** The totals are worked out apart from this code. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2017 | 100MB/s | 1KB  | 1  | 1 | 22735.60 1404.00
            2017 | 1KB/s   | 1KB  | 1  | 1 | 0.00 14.04
            2017 | 0B/s    | 1KB  | 1  | 0 | 0.00 14.04
            2017 | 1MB/s   | 100B | 1  | 1 | 3091.50 140.40
            2017 | 1MB/s   | 100B | 10 | 1 | 310.44 140.40
            2017 | 1MB/s   | 1KB  | 1  | 5 | 932.52 42.12
            2026 | 1MB/s   | 1KB  | 1  | 1 | 188.20 47.09 323.11 3037.50
            2026 | 30MB/s  | 30KB | 1  | 2 | 8486.29 385.78 11754.99 4634.86
            2026 | 1MB/s   | 500B | 2  | 1 | 188.20 94.18 520.87 3037.50
            2026 | 1000KiB/s | 1KiB  | 1 | 1 | 192.73 47.09 325.43 3037.50
            2026 | 1MiB/s    | 25KiB | 1 | 2 | 296.24 12.29 433.80 3037.50
            """)
    void tiersMinimumsAndRoundingsAreBilled(
            String sheet, String rate, String size, int batch, int subscriptions, String totals) {
        Workload workload = new Workload(Quantities.rate(rate), Quantities.size(size), batch, subscriptions, 30);

        assertThat(totals(workload, PriceSheet.bundled(sheet))).containsExactly(totals.split(" ", -1));
    }

    @Test
    void binarySizesAreShownInBinaryUnits() {
        assertThat(Comparison.of(MEGABYTE, PriceSheet.bundled("2026")).text())
                .contains("for writing at 1 MiB/s", "PUT units of 25 KiB", "A record of 1 KB is billed as 1 KiB");
    }

    @Test
    void kafkaBreaksEvenWherePubsubReachesThePriceOfItsNodes() {
        Comparison comparison =
                Comparison.of(MEGABYTE, PriceSheet.bundled("2017").withKafka(new BigDecimal("0.25"), 3));
        JsonObject json = JsonParser.parseString(comparison.json()).getAsJsonObject();

        assertThat(json.getAsJsonArray("bills")
                        .get(2)
                        .getAsJsonObject()
                        .get("total")
                        .getAsBigDecimal())
                .isEqualByComparingTo("540");
        // $540 buys 9,000 GB, and 10 are free.
        assertThat(comparison.breakEvens().get(1).bytesPerSecond())
                .singleElement()
                .isEqualTo(new BigDecimal("1740000.00"));
        assertThat(json.get("cheapest").getAsString()).isEqualTo("Kinesis provisioned");
    }

    @Test
    void aLeadThatChangesHandsAgainIsNotPassedOffAsOneBreakEven() throws IOException {
        // A shard costs $216, which Pub/Sub reaches at 0.7 MB/s; and it is dearer only until its third tier.
        PriceSheet sheet = read("extends: 2017\nkinesisProvisioned: {date: 2026, source: a quote, shardHour: 0.3}");

        assertThat(Comparison.of(MEGABYTE, sheet).breakEvens().get(0).sentence())
                .startsWith("Pub/Sub is cheaper below 696 KB/s, and Pub/Sub above")
                .endsWith("they change places.");
    }

    @Test
    void aFileFromWindowsOverridesOnlyWhatItGives() throws IOException {
        PriceSheet sheet = read("\uFEFF" + """
                extends: 2017

                kinesisProvisioned:
                  date: 2018-01
                  source: our contract
                  shardHour: "$0.01"
                """.replace("\n", "\r\n"));

        assertThat(totals(MEGABYTE, sheet)).containsExactly("310.44", "7.20");
        assertThat(Comparison.of(MEGABYTE, sheet).bills().get(1).prices()).isEqualTo("our contract; 2018-01");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            pubsub: {per: GB}                                         | need 'date'
            pubsub: {date: 31/01/2026, source: s}                     | 'date' must be like
            pubsub: {date: 2026, source: s, fre: 1GB}                 | Did you mean 'free'
            pubsub: {date: 2026, source: s, free: 10}                 | not a size with its unit
            pubsub: {date: 2026, source: s, tiers: []}                | at least one
            pubsub: {date: 2026, source: s, tiers: [{price: -1}]}     | not a price
            pubsub: {date: 2026, source: s, tiers: [{price: '0,06'}]} | with no comma
            pubsub: {date: 2026, source: s, tiers: [{price: 1, for: 1TB}]} | all but the last
            kinesisProvisioned: {date: 2026, source: s, shardIn: 0MB/s}    | more than zero
            kinesisOnDemand: {date: 2026, source: s}                  | need 'per'
            """)
    void aMistakeInASheetNamesItsLine(String section, String cause) {
        assertThatThrownBy(() -> read("extends: 2017\n" + section))
                .isInstanceOf(BrokerException.class)
                .hasMessageContainingAll("prices.yaml:2:", cause);
    }

    @ParameterizedTest
    @CsvSource({"1MB/s, 1000000", "1.5 MiB/s, 1572864", "86.4GB/day, 1000000", ".5kB/s, 500", "60B/min, 1"})
    void aRateIsReadInItsUnits(String text, String bytesPerSecond) {
        assertThat(Quantities.rate(text)).isEqualByComparingTo(bytesPerSecond);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1          | not a rate
            1MB        | not a rate
            -1MB/s     | not a rate
            1e9B/s     | not a rate
            1,000KB/s  | with no comma
            1Mb/s      | not a unit of bytes
            1MB/week   | not a unit of time
            2TB/s      | from 0 to 1 TB/s
            """)
    void aRateThatCouldBeMisreadIsRefused(String text, String cause) {
        assertThatThrownBy(() -> MEGABYTE.at(Quantities.rate(text))).hasMessageContaining(cause);
    }

    private PriceSheet read(String text) throws IOException {
        return PriceSheet.read(Files.writeString(directory.resolve("prices.yaml"), text));
    }

    private static List<String> totals(Workload workload, PriceSheet sheet) {
        return Comparison.of(workload, sheet).bills().stream()
                .map(bill -> bill.total().toPlainString())
                .toList();
    }
}
