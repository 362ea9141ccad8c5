<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>whetstone</groupId>
    <artifactId>whetstone-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>whetstone-curation</artifactId>
  <description>From a raw file to a clean problem</description>

  <dependencies>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-storage</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-verify</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-csv</artifactId>
      <version>1.14.1</version>
    </dependency>
    <dependency>
      <groupId>org.dhatim</groupId>
      <artifactId>fastexcel-reader</artifactId>
      <version>0.19.0</version>
    </dependency>
    <!-- Spark brings these two. -->
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-compress</artifactId>
    </dependency>
    <dependency>
      <groupId>org.tukaani</groupId>
      <artifactId>xz</artifactId>
      <version>1.10</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
