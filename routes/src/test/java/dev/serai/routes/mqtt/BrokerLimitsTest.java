package dev.serai.routes.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing here connects: a host is only text. */
class BrokerLimitsTest {

    @ParameterizedTest
    @CsvSource({
        "abc123-ats.iot.eu-west-1.amazonaws.com, true",
        "ABC123.IOT.us-east-1.amazonaws.com., true",
        "data.iot-fips.us-gov-west-1.amazonaws.com, true",
        "abc123.ats.iot.cn-north-1.amazonaws.com.cn, true",
        "b-1234.mq.eu-west-1.amazonaws.com, false",
        "mqtt.iot.example.com, false"
    })
    void awsIotCoreIsKnownByItsName(String host, boolean warned) {
        assertThat(BrokerLimits.order(host).isPresent()).isEqualTo(warned);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            localhost                     | 604800 | 0      | only 0
            localhost                     | 3600   | 3600   |
            localhost                     | 3600   | 604800 |
            localhost                     | 604800 |        |
            localhost                     | 3600   |        | no effect
            a.iot.eu-west-1.amazonaws.com | 604800 |        | only an hour
            """)
    void aSessionThatMayEndSoonerThanWasAskedIsNamed(String host, long asked, Long granted, String words) {
        MqttSettings settings = new MqttSettings(
                HostAndPort.fromHost(host), null, List.of("a"), null, null, null, null, 30, asked, null);

        assertThat(BrokerLimits.sessionExpiry(settings, new ProtocolClient.Accepted(true, granted, true)).stream())
                .hasSize(words == null ? 0 : 1)
                .allMatch(warning -> warning.contains(words));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1-1000 1501-1600             | 0 | 500
            700-1700 50001-50001         | 0 | 48300
            65000-65535 1-200            | 0 | 0
            65000-65530 11-20            | 0 | 15
            1-20 51-70 101-120           | 0 | 0
            1-300 1-150 301-400          | 0 | 0
            1-200 202-202                | 0 | 1
            1-200 202-202 204-210        | 1 | 0
            1-60 62-120 131-140          | 1 | 10
            """)
    void skippedIdsCountOnlyWhereTheBrokerNumbersInOrder(String ranges, int unsentCopies, int skipped) {
        SkippedPacketIds ids = new SkippedPacketIds(unsentCopies);

        assertThat(Splitter.on(' ')
                        .splitToStream(ranges)
                        .map(range -> Splitter.on('-').splitToList(range))
                        .flatMapToInt(ends ->
                                IntStream.rangeClosed(Integer.parseInt(ends.get(0)), Integer.parseInt(ends.get(1))))
                        .map(ids::skippedBefore)
                        .sum())
                .isEqualTo(skipped);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0    | 32             | true
            0    | 20 20 20 20 17 | true
            0    | 1              | false
            0    | 51 52 50 53    | false
            0    | 20 19          | false
            1000 | 20             | false
            """)
    void onlyWritesThatKeepEndingAtOneLimitShowAFullWindow(long waitedMillis, String pattern, boolean full) {
        InFlightWindow window = new InFlightWindow();
        List<String> inFlight = Splitter.on(' ').splitToList(pattern);

        assertThat(IntStream.range(0, 200)
                        .anyMatch(write -> window.staysFull(
                                waitedMillis, Integer.parseInt(inFlight.get(write % inFlight.size())))))
                .isEqualTo(full);
    }
}
