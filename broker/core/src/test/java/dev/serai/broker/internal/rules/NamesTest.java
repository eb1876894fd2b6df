package dev.serai.broker.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest {

    @Test
    void resolvesShortNamesAndKeepsFullOnes() {
        assertThat(Names.topic("shop", "a-_.~+%9")).isEqualTo("projects/shop/topics/a-_.~+%9");
        assertThat(Names.subscription("shop", "projects/other/subscriptions/billing"))
                .isEqualTo("projects/other/subscriptions/billing");
    }

    @Test
    void takesNamesApart() {
        assertThat(Names.id("projects/example.com:shop/topics/orders")).isEqualTo("orders");
        assertThat(Names.project("projects/example.com:shop/topics/orders")).isEqualTo("example.com:shop");
        assertThat(Names.project(Names.DELETED_TOPIC)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "shop, ab, 3 to 255",
        "shop, 1st, a letter",
        "shop, GOOGle, reserves",
        "shop, new orders, not ' '",
        "shop, a/b, not '/'",
        "shop, café, not 'é'",
        "a/b, orders, project id",
        "'', orders, project id"
    })
    void saysWhatIsWrongWithAnId(String project, String id, String fix) {
        assertThatThrownBy(() -> Names.topic(project, id)).hasMessageContaining(fix);
    }

    @Test
    void anIdHasAtMost255Characters() {
        assertThat(Names.topic("p", "a".repeat(255))).endsWith("aaa");
        assertThatThrownBy(() -> Names.topic("p", "a".repeat(256))).hasMessageContaining("not 256");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "orders", "projects/shop", "projects/shop/subscriptions/orders", Names.DELETED_TOPIC})
    void refusesWhatIsNotATopicName(String name) {
        assertThatThrownBy(() -> Names.checkTopic(name)).hasMessageContaining("projects/PROJECT/topics/ID");
    }
}
