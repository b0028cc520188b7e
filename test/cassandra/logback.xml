<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%date{ISO8601} %-5level %logger{0} %msg%n</pattern></encoder>
  </appender>
  <!-- cassandra.sh waits for the lines "Starting listening" and "Created default superuser". -->
  <logger name="org.apache.cassandra.auth.CassandraRoleManager" level="INFO"/>
  <logger name="org.apache.cassandra.transport" level="INFO"/>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>
