<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.serai</groupId>
    <artifactId>serai-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>serai-routes</artifactId>
  <name>Serai :: Bridges</name>
  <description>Camel routes that feed topics from Kafka, Kinesis, MQTT and Cloud Storage</description>

  <properties>
    <excludedGroups>interop</excludedGroups>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>software.amazon.awssdk</groupId>
        <artifactId>bom</artifactId>
        <version>2.59.7</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.serai</groupId>
      <artifactId>camel-pubsub</artifactId>
    </dependency>

    <!-- An application adds the clients of the sources that it uses. -->
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-kafka</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.version}</version>
      <optional>true</optional>
    </dependency>

    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-aws2-kinesis</artifactId>
      <optional>true</optional>
      <exclusions>
        <exclusion>
          <groupId>software.amazon.glue</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>

    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-google-pubsub</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-google-storage</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- Not optional, since a folder gives notifications without Google's client. The broker has it already. -->
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>

    <dependency>
      <groupId>com.hivemq</groupId>
      <artifactId>hivemq-mqtt-client</artifactId>
      <version>1.4.2</version>
      <optional>true</optional>
    </dependency>
    <!-- That client brings this at run time only, and LenientDecoder compiles against it. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec</artifactId>
      <version>4.1.140.Final</version>
      <optional>true</optional>
    </dependency>

    <dependency>
      <groupId>dev.serai</groupId>
      <artifactId>serai-kafka</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.serai</groupId>
      <artifactId>serai-remote</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.serai</groupId>
      <artifactId>serai-fake-google</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.serai</groupId>
      <artifactId>serai-server</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-yaml-dsl</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-jdk14</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-test-common-runtime</artifactId>
      <version>${kafka.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Left alone, the cloud SDKs probe metadata addresses for credentials. -->
          <environmentVariables>
            <NO_GCE_CHECK>true</NO_GCE_CHECK>
            <AWS_EC2_METADATA_DISABLED>true</AWS_EC2_METADATA_DISABLED>
            <METADATA_SERVER_DETECTION>none</METADATA_SERVER_DETECTION>
          </environmentVariables>
          <systemPropertyVariables>
            <serai.examples.dir>${project.basedir}/../examples</serai.examples.dir>
            <serai.interop.dir>${project.basedir}/../interop</serai.interop.dir>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Adds the tests that need a program from outside Maven. .ci/run installs those programs. -->
      <id>interop</id>
      <properties>
        <excludedGroups/>
      </properties>
    </profile>
  </profiles>
</project>
